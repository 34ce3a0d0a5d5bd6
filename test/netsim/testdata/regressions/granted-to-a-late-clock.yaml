description: A peer whose clock stood still must not write in ticks that the last holder has used
seed: 4500
peers: 2
duration: 10s
world:
  size: 200
  npcs: 1
  speed: 40
  transactions: 0
events:
  - {at: 3.627s, suspend: [receiver], for: 1.581s, freeze: true}
  - {at: 4.87s, partition: [[1], [0]]}
  - {at: 5.202s, join: 3}
  - {at: 6.638s, heal: true}
