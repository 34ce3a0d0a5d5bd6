description: A player who restarts into another room must not mint its last run's ids
seed: 32
peers: 2
duration: 6s
warmup: 5s
world:
  npcs: 0
  speed: 40
  transactions: 0
  messages: 1
events:
  - {at: 1.535s, suspend: [all], for: 8.249s}
  - {at: 1.535s, join: 2}
  - {at: 3.255s, restart: [1], for: 392ms}
