description: An authority that restarts into another room must not mint the same ids
seed: 1482
peers: 2
duration: 14s
warmup: 5s
world:
  npcs: 0
  speed: 40
  transactions: 0.5
  rooms: 4
  economy: 37
  authority: true
events:
  - {at: 6.491s, restart: [host], for: 622ms}
  - {at: 7.229s, suspend: [0-1], for: 4.687s}
  - {at: 8.019s, join: 2}
