description: A newcomer's messages must not wait for a room that it never joined
seed: 2735
peers: 3
duration: 16s
warmup: 5s
world:
  npcs: 0
  speed: 40
  transactions: 0
  messages: 10
events:
  - {at: 5.569s, suspend: [all], for: 9.059s}
  - {at: 5.569s, signal: down}
  - {at: 5.569s, join: 2}
  - {at: 5.669s, signal: up}
  - {at: 7.437s, restart: [host]}
