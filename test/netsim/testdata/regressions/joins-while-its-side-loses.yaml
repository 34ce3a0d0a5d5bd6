description: A newcomer whose side loses before it is ready must wait for the winner's world
seed: 6410
peers: 2
duration: 10s
network:
  latency: 10ms..116ms
  jitter: 5ms
  loss: 5%
  duplicate: 10%
  downlink: 256kB/s
world:
  size: 400
  npcs: 1
  interest_radius: 200
  transactions: 1
  economy: 5
  messages: 4
events:
  - {at: 2.996s, partition: [[0], [1]]}
  - {at: 8.715s, heal: true}
