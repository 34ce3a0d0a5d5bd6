description: Testimony must not leave out an entity that its author has just restated
seed: 22
peers: 10
duration: 23s
warmup: 5s
mesh:
  degree: 4
  max_links: 7
network:
  profile: mobile
access:
  - {peers: [2-3, 6], mtu: 1000, browser: true}
clocks:
  offset: 50ms
  drift: 50ppm
world:
  size: 200
  npcs: 8
  speed: 40
  interest_radius: 25
  transactions: 0.5
  shared: 3
  litter: 2
  chests: 2
  economy: 4
  messages: 1
events:
  - {at: 5.376s, ban: [1]}
  - {at: 6.566s, partition: [[1-2, 6], [0, 3-5, 7-9]]}
  - {at: 10.419s, heal: true}
  - {at: 11.482s, partition: [[host], [rest]]}
  - {at: 11.59s, heal: true}
  - {at: 15.538s, crash: [receiver]}
  - {at: 15.757s, suspend: [all], for: 10.408s}
  - {at: 15.757s, signal: down}
  - {at: 15.757s, join: 2}
  - {at: 15.857s, signal: up}
