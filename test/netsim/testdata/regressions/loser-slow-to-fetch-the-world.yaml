description: A loser that is slow to fetch the world must stop writing its leases
seed: 118
peers: 6
duration: 23s
warmup: 5s
network:
  latency: 37ms..88ms
  jitter: 30ms
  loss: 2%
clocks:
  offset: 24h0m0s
  drift: 100ppm
world:
  size: 200
  npcs: 12
  transactions: 4
  rooms: 4
  messages: 4
events:
  - {at: 4.599s, partition: [[1-2, 5], [0, 3-4]]}
  - {at: 5.67s, partition: [[0, 4], [1-3, 5]]}
  - {at: 6.521s, access: {peers: [0], latency: 61ms, loss: 18%, uplink: 96kB/s}}
  - {at: 10.338s, heal: true}
  - {at: 11.758s, cut: [0], to: [5]}
  - {at: 13.103s, heal: true}
