description: A grant that crosses a one-way cut overwrites nothing
seed: 1975
peers: 8
duration: 13s
warmup: 5s
world:
  size: 400
  npcs: 12
  speed: 10
  transactions: 0
events:
  - {at: 11.308s, cut: [4, 7], to: [rest]}
  - {at: 12.031s, heal: true}
