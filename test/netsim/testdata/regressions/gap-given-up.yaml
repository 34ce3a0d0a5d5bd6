description: A gap that a swamped neighbour failed to fill must be filled once it is idle
seed: 2411
peers: 18
duration: 24s
warmup: 5s
topology: star
clocks:
  offset: 24h0m0s
world:
  npcs: 0
  speed: 40
  transactions: 4
events:
  - {at: 8.373s, cut: [rest], to: [0, 5, 17]}
  - {at: 9.124s, crash: [14]}
  - {at: 12.434s, access: {peers: [0, 8], latency: 26ms, loss: 3%, uplink: 96kB/s}}
  - {at: 17.38s, heal: true}
