description: A write must not be called void while the host has yet to take its entity over
seed: 2333
peers: 3
duration: 17s
warmup: 5s
world:
  npcs: 0
  speed: 40
  transactions: 1
  items: 1
  chests: 3
  economy: 22
events:
  - {at: 6.368s, suspend: [all], for: 7.34s}
  - {at: 6.368s, join: 1}
  - {at: 9.291s, restart: [receiver], for: 2.685s, from_save: true}
  - {at: 16.129s, leave: [1-2]}
