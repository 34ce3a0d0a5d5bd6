description: Testimony must not show a despawn ahead of the writes that came with it
seed: 6510
peers: 18
duration: 17s
warmup: 5s
topology: star
network:
  latency: 38ms..65ms
world:
  size: 200
  npcs: 0
  speed: 40
  transactions: 0
  messages: 10
events:
  - {at: 1.321s, signal: down}
  - {at: 4.925s, suspend: [all], for: 9.509s}
  - {at: 5.025s, signal: up}
  - {at: 7.153s, leave: [16]}
  - {at: 16.356s, partition: [[host], [rest]]}
