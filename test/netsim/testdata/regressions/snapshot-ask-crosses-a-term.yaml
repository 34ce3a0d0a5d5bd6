description: An ask that a new term has made void must be put to the host again
seed: 7986
peers: 5
duration: 22s
warmup: 5s
mesh:
  degree: 3
  max_links: 7
network:
  latency: 27ms..54ms
  jitter: 5ms
  loss: 10%
  burst: 4
  duplicate: 10%
  uplink: 128kB/s
clocks:
  offset: 50ms
  drift: 300ppm
world:
  size: 200
  npcs: 12
  speed: 10
  chests: 2
  economy: 17
  messages: 10
  carts: 2
events:
  - {at: 4.241s, suspend: [1], for: 4.349s, freeze: true}
  - {at: 9.275s, signal: down}
  - {at: 9.376s, signal: up}
  - {at: 11.309s, crash: [host]}
  - {at: 11.638s, suspend: [giver], for: 2.017s}
  - {at: 12.083s, suspend: [all], for: 7.554s}
  - {at: 12.083s, signal: down}
  - {at: 12.083s, join: 3}
  - {at: 12.183s, signal: up}
