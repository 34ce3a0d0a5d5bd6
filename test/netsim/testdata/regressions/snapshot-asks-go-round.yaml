description: Losers that relay each other's asks must come back to the neighbour on the route
seed: 7302
peers: 12
duration: 19s
warmup: 5s
network:
  profile: broadband
access:
  - {peers: [0-11], mtu: 1500, browser: true}
clocks:
  offset: 24h0m0s
world:
  npcs: 12
  transactions: 0.5
  shared: 1
events:
  - {at: 4.891s, leave: [receiver]}
  - {at: 5.862s, suspend: [all], for: 7.205s}
  - {at: 5.862s, signal: down}
  - {at: 5.862s, join: 3}
  - {at: 5.962s, signal: up}
  - {at: 7.042s, access: {peers: [7, 14], latency: 13ms, loss: 19%, uplink: 0kB/s}}
  - {at: 11.32s, partition: [[receiver], [rest]]}
  - {at: 12.387s, roam: [giver]}
  - {at: 13.104s, suspend: [all], for: 9.582s}
  - {at: 13.104s, signal: down}
  - {at: 13.104s, join: 3}
  - {at: 13.204s, signal: up}
  - {at: 18.599s, partition: [[0, 2-7, 9, 12, 14, 16-17], [1, 8, 10-11, 13, 15]]}
