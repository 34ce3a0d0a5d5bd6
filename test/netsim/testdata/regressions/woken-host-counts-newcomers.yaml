description: A host that wakes must not win by those whom it has just admitted
seed: 3215
peers: 4
duration: 19s
warmup: 5s
join_over: 1s
mesh:
  degree: 3
  max_links: 6
network:
  latency: 38ms..44ms
  jitter: 10ms
  loss: 2%
  duplicate: 10%
access:
  - {peers: [1-2], latency: 29ms, loss: 1%, uplink: 48kB/s}
clocks:
  offset: 50ms
  drift: 50ppm
world:
  size: 200
  npcs: 8
  speed: 40
  update_rate: 10
  transactions: 0.5
  shared: 3
  litter: 3
events:
  - {at: 6.388s, signal: down}
  - {at: 11.454s, join: 3}
  - {at: 13.234s, signal: up}
  - {at: 14.983s, suspend: [host], for: 2.981s}
