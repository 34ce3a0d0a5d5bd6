description: What a loader has spawned again in the live world must not also be adopted by a third room
seed: 5986
peers: 2
duration: 13s
warmup: 5s
world:
  size: 200
  npcs: 0
  speed: 10
  transactions: 0
  messages: 10
events:
  - {at: 5.095s, suspend: [all], for: 7.501s}
  - {at: 5.095s, join: 2}
  - {at: 7.356s, restart: [0]}
  - {at: 9.089s, restart: [2], for: 3.587s, from_save: true}
