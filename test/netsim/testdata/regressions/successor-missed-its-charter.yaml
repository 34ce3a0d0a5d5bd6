description: A successor that missed its charter must be sent it again
seed: 884
peers: 3
duration: 24s
warmup: 5s
mesh:
  degree: 3
  max_links: 5
network:
  latency: 16ms..117ms
  jitter: 10ms
  loss: 2%
  uplink: 256kB/s
access:
  - {peers: [2], mtu: 1000, browser: true}
clocks:
  offset: 50ms
world:
  npcs: 1
  speed: 40
  tick_rate: 20
  update_rate: 10
  transactions: 4
  litter: 3
  economy: 31
  messages: 1
events:
  - {at: 6.021s, suspend: [all], for: 9.061s}
  - {at: 6.021s, signal: down}
  - {at: 6.021s, join: 3}
  - {at: 6.121s, signal: up}
  - {at: 11.128s, ban: [4]}
  - {at: 11.303s, partition: [[0, 3, 5], [1-2, 4]]}
  - {at: 11.911s, roam: [giver]}
  - {at: 12.122s, restart: [4]}
  - {at: 14.554s, crash: [host]}
  - {at: 15.571s, suspend: [all], for: 9.297s}
  - {at: 15.571s, signal: down}
  - {at: 15.571s, join: 2}
  - {at: 15.671s, signal: up}
