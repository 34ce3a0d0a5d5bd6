description: A newcomer must not bring along the log of a room that nobody else comes from
seed: 2097
peers: 7
duration: 16s
warmup: 5s
mesh:
  degree: 3
  max_links: 6
network:
  latency: 40ms..70ms
  jitter: 30ms
  loss: 1%
  burst: 4
  downlink: 256kB/s
clocks:
  offset: 24h0m0s
  drift: 300ppm
world:
  size: 200
  npcs: 8
  tick_rate: 30
  update_rate: 10
  transactions: 0
  messages: 10
events:
  - {at: 2.326s, restart: [0, 4], from_save: true}
  - {at: 7.847s, restart: [1], for: 2.104s, from_save: true}
  - {at: 9.308s, partition: [[6], [rest]]}
  - {at: 11.119s, leave: [6]}
  - {at: 11.842s, crash: [1]}
  - {at: 13.028s, suspend: [all], for: 10.541s}
  - {at: 13.028s, signal: down}
  - {at: 13.028s, join: 2}
  - {at: 13.128s, signal: up}
  - {at: 13.704s, heal: true}
  - {at: 15.695s, ban: [4]}
