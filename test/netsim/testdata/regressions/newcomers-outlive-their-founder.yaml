description: Newcomers whose founder dies at once must not win against an established room
seed: 5756
peers: 1
duration: 17s
warmup: 5s
world:
  size: 200
  npcs: 0
  transactions: 0
events:
  - {at: 13.263s, suspend: [all], for: 9.396s}
  - {at: 13.263s, signal: down}
  - {at: 13.263s, join: 3}
  - {at: 13.363s, signal: up}
  - {at: 15.808s, restart: [host]}
