description: An authority that restarts into another room must not mint the same ids
seed: 1482
peers: 5
duration: 25s
warmup: 5s
mesh:
  degree: 3
  max_links: 5
network:
  latency: 33ms..125ms
  jitter: 5ms
  loss: 0%
  burst: 4
access:
  - {peers: [0-1], latency: 78ms, loss: 0%, uplink: 48kB/s}
clocks:
  offset: 10s
  drift: 300ppm
world:
  npcs: 12
  speed: 40
  transactions: 0.5
  rooms: 4
  shared: 2
  litter: 2
  economy: 37
  authority: true
  validate: true
events:
  - {at: 2.715s, partition: [[2], [rest]]}
  - {at: 3.286s, heal: true}
  - {at: 4.359s, ban: [1]}
  - {at: 6.491s, restart: [host], for: 622ms}
  - {at: 7.229s, suspend: [3-4], for: 4.687s}
  - {at: 8.019s, suspend: [all], for: 10.846s}
  - {at: 8.019s, signal: down}
  - {at: 8.019s, join: 2}
  - {at: 8.119s, signal: up}
  - {at: 8.35s, access: {peers: [4], latency: 59ms, loss: 3%, uplink: 0kB/s}}
  - {at: 9.118s, restart: [giver]}
