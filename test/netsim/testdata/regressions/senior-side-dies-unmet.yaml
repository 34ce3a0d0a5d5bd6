description: The senior side of a tie dies before the sides are weighed
seed: 8519
peers: 2
duration: 19s
warmup: 5s
access:
  - {peers: [0], latency: 80ms, loss: 4%, uplink: 48kB/s}
world:
  size: 200
  npcs: 4
  speed: 10
  transactions: 0
events:
  - {at: 8.849s, partition: [[0], [1]]}
  - {at: 16.801s, heal: true}
  - {at: 18.263s, crash: [0]}
