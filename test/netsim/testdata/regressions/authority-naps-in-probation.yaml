description: A newcomer must not step back because the authority has slept
seed: 2389
peers: 4
duration: 21s
warmup: 5s
network:
  profile: broadband
clocks:
  offset: 10s
  drift: 50ppm
world:
  size: 400
  npcs: 30
  speed: 40
  tick_rate: 20
  update_rate: 10
  interest_radius: 200
  transactions: 4
  shared: 3
  items: 2
  chests: 1
  economy: 23
  seats: 4
  authority: true
events:
  - {at: 5.105s, partition: [[0-1, 3], [2]]}
  - {at: 5.388s, restart: [3], for: 534ms, from_save: true}
  - {at: 7.879s, heal: true}
  - {at: 9.892s, suspend: [host], for: 1.051s, freeze: true}
  - {at: 10.776s, partition: [[0, 2-3], [1]]}
  - {at: 11.081s, partition: [[3], [1-2], [0]]}
  - {at: 11.474s, heal: true}
  - {at: 13.24s, suspend: [all], for: 7.212s}
  - {at: 13.24s, signal: down}
  - {at: 13.24s, join: 1}
  - {at: 13.34s, signal: up}
  - {at: 18.896s, heal: true}
