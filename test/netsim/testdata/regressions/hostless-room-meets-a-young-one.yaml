description: A room with no host to sign its age must not be taken for a new one
seed: 5860
peers: 5
duration: 1m23s
warmup: 5s
network:
  latency: 22ms..123ms
  blocked_pairs: 20%
world:
  size: 400
  npcs: 0
  speed: 40
  tick_rate: 10
  transactions: 0
events:
  - {at: 3.387s, partition: [[host], [rest]]}
  - {at: 1m11.195s, suspend: [all], for: 10.234s}
  - {at: 1m11.195s, signal: down}
  - {at: 1m11.195s, join: 2}
  - {at: 1m11.295s, signal: up}
  - {at: 1m15.261s, restart: [1, 5], for: 27.078s}
