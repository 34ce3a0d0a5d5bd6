description: A cut that heals during a poll leaves two hosts, who can reach each other
seed: 8651
peers: 6
duration: 10s
mesh:
  degree: 3
  max_links: 6
network:
  latency: 18ms..56ms
  jitter: 5ms
  uplink: 256kB/s
access:
  - {peers: [0-1, 4], mtu: 1000, browser: true}
clocks:
  offset: 50ms
  drift: 50ppm
world:
  size: 200
  npcs: 16
  update_rate: 30
  transactions: 0.5
  shared: 3
  chests: 2
  economy: 5
  authority: true
events:
  - {at: 2.066s, cut: [1, 4], to: [1, 4-5]}
  - {at: 3.539s, heal: true}
  - {at: 5.911s, cut: [0], to: [rest]}
  - {at: 7.376s, pass_host: [5]}
  - {at: 8.202s, heal: true}
