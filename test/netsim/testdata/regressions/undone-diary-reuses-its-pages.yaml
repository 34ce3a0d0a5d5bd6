description: Two tokens that were spawned with one page number, before and after an undo, are not one that has risen
seed: 846
peers: 4
duration: 21s
warmup: 5s
world:
  size: 400
  npcs: 0
  speed: 40
  transactions: 0
  messages: 10
  authority: true
events:
  - {at: 5.108s, roam: [host]}
  - {at: 6.36s, restart: [2], for: 7.36s}
  - {at: 6.416s, suspend: [all], for: 11.45s}
  - {at: 6.416s, signal: down}
  - {at: 6.416s, join: 2}
  - {at: 6.516s, signal: up}
  - {at: 9.037s, crash: [host]}
