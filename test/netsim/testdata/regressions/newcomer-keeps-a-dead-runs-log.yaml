description: A newcomer must not make its messages wait for a log that its room will never have
seed: 8997
peers: 2
duration: 16s
warmup: 5s
network:
  profile: intercontinental
access:
  - {peers: [0-1], mtu: 1500, browser: true}
clocks:
  offset: 24h0m0s
  drift: 100ppm
world:
  size: 400
  npcs: 16
  speed: 40
  update_rate: 10
  interest_radius: 100
  transactions: 4
  rooms: 3
  shared: 1
  items: 1
  litter: 3
  messages: 2
events:
  - {at: 5.418s, access: {peers: [1], latency: 23ms, loss: 8%, uplink: 48kB/s}}
  - {at: 6.311s, partition: [[1], [rest]]}
  - {at: 6.703s, leave: [1]}
  - {at: 7.13s, join: 3}
  - {at: 11.986s, restart: [2]}
  - {at: 12.891s, partition: [[1], [rest]]}
