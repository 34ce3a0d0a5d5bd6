description: A hub that has fallen behind must not answer each ask with another copy of its queue
seed: 3306
peers: 9
duration: 15s
warmup: 5s
topology: star
network:
  latency: 5ms..67ms
  duplicate: 1%
  uplink: 128kB/s
clocks:
  offset: 50ms
  drift: 100ppm
world:
  size: 200
  npcs: 8
  speed: 40
  update_rate: 30
  transactions: 4
  shared: 3
  litter: 3
events:
  - {at: 8.759s, network: {latency: 26ms..69ms, jitter: 0s, loss: 10%}}
  - {at: 14.564s, leave: [receiver]}
