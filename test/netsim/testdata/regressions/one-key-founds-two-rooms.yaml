description: A host that restarts in an outage must not mint the same ids
seed: 1749
peers: 4
duration: 24s
warmup: 5s
network:
  latency: 3ms..64ms
  jitter: 30ms
  loss: 5%
  burst: 3
  duplicate: 10%
  blocked_pairs: 5%
clocks:
  offset: 24h0m0s
  drift: 50ppm
world:
  size: 200
  npcs: 8
  transactions: 4
  shared: 1
  chests: 1
  economy: 19
events:
  - {at: 4.136s, suspend: [all], for: 11.668s}
  - {at: 4.136s, signal: down}
  - {at: 4.136s, join: 3}
  - {at: 4.236s, signal: up}
  - {at: 9.552s, suspend: [all], for: 7.165s}
  - {at: 9.552s, signal: down}
  - {at: 9.552s, join: 3}
  - {at: 9.652s, signal: up}
  - {at: 10.035s, signal: down}
  - {at: 14.134s, ban: [0]}
  - {at: 18.144s, signal: up}
  - {at: 19.382s, stall: [host], for: 832ms, mid_frame: true}
  - {at: 19.626s, suspend: [all], for: 9.57s}
  - {at: 19.626s, signal: down}
  - {at: 19.626s, join: 1}
  - {at: 19.726s, signal: up}
  - {at: 20.559s, restart: [0]}
