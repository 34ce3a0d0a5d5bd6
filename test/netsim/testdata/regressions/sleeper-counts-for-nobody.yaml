description: A peer that slept through a split counts for neither side
seed: 3794
peers: 4
duration: 19s
warmup: 5s
world:
  size: 200
  npcs: 1
  speed: 10
  transactions: 0
events:
  - {at: 14.554s, partition: [[0], [2-3], [1]]}
  - {at: 15.373s, suspend: [1], for: 5.821s}
