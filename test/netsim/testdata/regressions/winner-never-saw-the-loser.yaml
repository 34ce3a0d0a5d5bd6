description: A host that missed the other side's charter must be sent it again
seed: 3408
peers: 5
duration: 13s
warmup: 5s
network:
  latency: 4ms..93ms
  blocked_pairs: 20%
world:
  size: 400
  npcs: 0
  transactions: 0.5
  chests: 2
events:
  - {at: 6.305s, partition: [[3], [2, 4], [0-1]]}
  - {at: 9.514s, cut: [0-1, 4], to: [rest]}
  - {at: 9.991s, roam: [giver]}
