description: A newcomer that was alone in a split is apart from the rest until the verdict
seed: 6881
peers: 2
duration: 14s
warmup: 5s
access:
  - {peers: [1], latency: 80ms, loss: 4%, uplink: 48kB/s}
world:
  size: 400
  npcs: 1
  speed: 40
  transactions: 4
  economy: 27
events:
  - {at: 4.384s, partition: [[1], [0]]}
  - {at: 12.415s, heal: true}
