description: Two hosts that differ on a kick must reach one verdict
seed: 4785
peers: 3
duration: 24s
warmup: 5s
mesh:
  degree: 3
  max_links: 7
network:
  latency: 13ms..112ms
  jitter: 5ms
  loss: 2%
  duplicate: 1%
  uplink: 128kB/s
  blocked_pairs: 10%
clocks:
  offset: 24h0m0s
  drift: 300ppm
world:
  size: 400
  npcs: 8
  speed: 40
  tick_rate: 30
  transactions: 0.5
  messages: 10
  validate: true
events:
  - {at: 4.099s, roam: [host]}
  - {at: 4.705s, ban: [2]}
  - {at: 6.762s, partition: [[host], [rest]]}
  - {at: 7.293s, ban: [1]}
  - {at: 8.151s, heal: true}
  - {at: 11.606s, roam: [0]}
  - {at: 11.813s, partition: [[1-2], [0]]}
  - {at: 12.558s, heal: true}
