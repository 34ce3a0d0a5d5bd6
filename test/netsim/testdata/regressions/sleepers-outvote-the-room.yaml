description: Two that slept through 40 s together must take the room's time
seed: 1311
peers: 5
duration: 2m36s
warmup: 5s
world:
  size: 200
  npcs: 0
  speed: 40
  transactions: 0
  seats: 5
events:
  - {at: 6.605s, suspend: [1, 4], for: 39.679s}
  - {at: 9.396s, join: 3}
  - {at: 26.486s, signal: down}
  - {at: 1m6.635s, partition: [[0, 2, 6], [1, 3-5, 7]]}
  - {at: 2m31.297s, signal: up}
