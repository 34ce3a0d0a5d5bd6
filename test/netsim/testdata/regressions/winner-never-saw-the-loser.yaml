description: A host that missed the other side's charter must be sent it again
seed: 3408
peers: 5
duration: 24s
warmup: 5s
network:
  latency: 4ms..93ms
  jitter: 5ms
  loss: 2%
  duplicate: 1%
  blocked_pairs: 20%
clocks:
  offset: 10s
  drift: 50ppm
world:
  size: 400
  npcs: 0
  update_rate: 10
  transactions: 0.5
  shared: 1
  items: 1
  chests: 2
  messages: 4
events:
  - {at: 6.305s, partition: [[3], [2, 4], [0-1]]}
  - {at: 9.514s, cut: [0-1, 4], to: [rest]}
  - {at: 9.991s, roam: [giver]}
  - {at: 13.557s, heal: true}
  - {at: 17.378s, heal: true}
