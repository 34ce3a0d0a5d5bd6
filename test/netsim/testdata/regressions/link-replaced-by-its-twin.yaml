description: A link that replaces another must be advertised at once
seed: 1435
peers: 2
duration: 5s
warmup: 5s
network:
  latency: 10ms..70ms
  jitter: 5ms
clocks:
  offset: 10s
  drift: 300ppm
world:
  size: 200
  npcs: 1
  speed: 40
  update_rate: 10
events:
  - {at: 1.961s, partition: [[1], [0]]}
  - {at: 3.31s, heal: true}
