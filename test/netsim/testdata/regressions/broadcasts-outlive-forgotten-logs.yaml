description: A newcomer that forgets some logs must drop the broadcasts that rested on them
seed: 8660
peers: 20
duration: 11s
warmup: 5s
network:
  latency: 3ms..82ms
  jitter: 5ms
  loss: 2%
  uplink: 128kB/s
access:
  - {peers: [14], latency: 67ms, loss: 5%, uplink: 96kB/s}
clocks:
  offset: 10s
  drift: 50ppm
world:
  npcs: 8
  speed: 10
  update_rate: 30
  interest_radius: 250
  transactions: 4
  chests: 3
  economy: 15
  messages: 2
events:
  - {at: 1.69s, partition: [[0, 5-6, 9-11, 14-15, 17, 19], [1-4, 7-8, 12-13, 16, 18]]}
  - {at: 6.432s, heal: true}
