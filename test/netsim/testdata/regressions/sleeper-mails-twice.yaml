description: Mail from a sleeper that has been forgotten must not come twice
seed: 3724
peers: 3
duration: 1m55s
warmup: 5s
mesh:
  degree: 3
  max_links: 9
network:
  latency: 10ms..37ms
  jitter: 10ms
  loss: 2%
  duplicate: 10%
clocks:
  offset: 50ms
  drift: 50ppm
world:
  size: 400
  npcs: 8
  speed: 40
  tick_rate: 10
  update_rate: 10
  transactions: 1
  shared: 1
  messages: 4
  seats: 4
events:
  - {at: 11.107s, suspend: [2], for: 1m59.776s, freeze: true}
  - {at: 29.171s, network: {latency: 9ms..79ms, jitter: 30ms, loss: 5%, duplicate: 10%, uplink: 256kB/s}}
  - {at: 36.951s, suspend: [1-2], for: 20.418s, freeze: true}
  - {at: 1m10.354s, access: {peers: [0, 2], latency: 49ms, loss: 29%, uplink: 96kB/s}}
  - {at: 1m11.002s, network: {profile: mobile}}
  - {at: 1m11.744s, access: {peers: [0-1], latency: 52ms, loss: 13%, uplink: 96kB/s}}
  - {at: 1m24.717s, access: {peers: [1], latency: 38ms, loss: 12%, uplink: 96kB/s}}
  - {at: 1m24.783s, network: {latency: 23ms..117ms, jitter: 10ms, loss: 0%}}
