description: A peer whose one neighbour is behind must come round to the host's time
seed: 3117
peers: 3
duration: 13s
warmup: 5s
topology: star
world:
  npcs: 0
  speed: 40
  transactions: 0
events:
  - {at: 9.431s, suspend: [host], for: 2.768s, freeze: true}
  - {at: 11.783s, suspend: [host], for: 1.008s, freeze: true}
