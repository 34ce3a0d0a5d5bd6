description: A save must not stand over its live world when both merge into another room
seed: 1382
peers: 9
duration: 24s
warmup: 5s
mesh:
  degree: 3
  max_links: 7
network:
  profile: lan
clocks:
  offset: 10s
  drift: 100ppm
world:
  size: 400
  npcs: 0
  speed: 40
  update_rate: 10
  transactions: 4
  messages: 4
  carts: 2
events:
  - {at: 8.929s, restart: [host], from_save: true}
  - {at: 9.24s, suspend: [all], for: 10.679s}
  - {at: 9.24s, signal: down}
  - {at: 9.24s, join: 3}
  - {at: 9.34s, signal: up}
  - {at: 13.618s, join: 1}
  - {at: 18.696s, cut: [10], to: [rest]}
  - {at: 19.664s, crash: [9]}
  - {at: 20.026s, heal: true}
  - {at: 22.032s, restart: [3, 12], from_save: true}
