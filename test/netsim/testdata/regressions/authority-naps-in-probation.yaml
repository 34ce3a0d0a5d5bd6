description: A newcomer must not step back because the authority has slept
seed: 2389
peers: 4
duration: 12s
warmup: 5s
world:
  size: 400
  npcs: 1
  speed: 40
  transactions: 0
  authority: true
events:
  - {at: 5.388s, restart: [3], for: 534ms, from_save: true}
  - {at: 9.892s, suspend: [host], for: 1.051s, freeze: true}
