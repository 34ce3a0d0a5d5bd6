description: A void write must be reported even if its author has written again
seed: 197
peers: 3
duration: 2m16s
warmup: 5s
world:
  npcs: 0
  speed: 10
  transactions: 4
  items: 1
events:
  - {at: 8.601s, partition: [[1], [2], [0]]}
  - {at: 2m14.133s, heal: true}
