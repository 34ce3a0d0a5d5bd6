description: A host that restarts in an outage must not mint the same ids
seed: 1749
peers: 2
duration: 22s
warmup: 5s
world:
  size: 200
  npcs: 0
  transactions: 4
  chests: 1
  economy: 19
events:
  - {at: 19.626s, suspend: [all], for: 9.57s}
  - {at: 20.559s, restart: [0]}
