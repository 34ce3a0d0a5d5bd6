description: A peer that missed a whole reign must fetch its seizures before it is seated
seed: 1877
peers: 5
duration: 20s
warmup: 5s
network:
  latency: 36ms..76ms
  blocked_pairs: 20%
world:
  npcs: 2
  transactions: 0
events:
  - {at: 6.199s, suspend: [host], for: 6.037s}
  - {at: 11.042s, partition: [[1], [rest]]}
  - {at: 12.093s, suspend: [host], for: 4.608s}
