description: Two hosts that differ on a kick must reach one verdict
seed: 4785
peers: 3
duration: 5s
warmup: 5s
world:
  size: 400
  npcs: 0
  speed: 40
  transactions: 0
events:
  - {at: 4.099s, roam: [host]}
  - {at: 4.705s, ban: [2]}
