description: A caller that has died cannot be told that its room has lost a merge
seed: 5447
peers: 1
duration: 1m6s
warmup: 5s
world:
  npcs: 0
  speed: 40
  economy: 30
events:
  - {at: 20.503s, suspend: [all], for: 10.904s}
  - {at: 20.503s, join: 3}
  - {at: 26.045s, restart: [2], for: 17.969s}
  - {at: 1m5.358s, restart: [host]}
