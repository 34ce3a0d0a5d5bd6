description: A newcomer must not bring along the log of a room that nobody else comes from
seed: 2097
peers: 5
duration: 5s
warmup: 5s
network:
  latency: 40ms..70ms
  jitter: 30ms
  downlink: 256kB/s
world:
  size: 200
  npcs: 0
  transactions: 0
  messages: 10
events:
  - {at: 2.326s, restart: [0], from_save: true}
