description: A write must not be called void while the host has yet to take its entity over
seed: 2333
peers: 3
duration: 17s
warmup: 5s
topology: full
network:
  latency: 5ms..75ms
  jitter: 10ms
  loss: 5%
  burst: 2
  blocked_pairs: 10%
clocks:
  offset: 10s
world:
  npcs: 16
  speed: 40
  transactions: 1
  items: 1
  litter: 3
  chests: 3
  economy: 22
  messages: 2
events:
  - {at: 3.575s, partition: [[2], [0], [1]]}
  - {at: 4.224s, heal: true}
  - {at: 6.368s, suspend: [all], for: 7.34s}
  - {at: 6.368s, signal: down}
  - {at: 6.368s, join: 1}
  - {at: 6.468s, signal: up}
  - {at: 8.91s, suspend: [host], for: 6.968s}
  - {at: 9.291s, restart: [receiver], for: 2.685s, from_save: true}
  - {at: 12.347s, stall: [giver], for: 1.034s}
  - {at: 16.129s, leave: [1-2]}
