description: A save's copy of an entity must not be appealed for
seed: 2814
peers: 2
duration: 24s
warmup: 5s
mesh:
  degree: 4
  max_links: 6
network:
  latency: 39ms..122ms
  jitter: 5ms
  loss: 1%
clocks:
  offset: 10s
  drift: 100ppm
world:
  size: 400
  npcs: 12
  speed: 40
  tick_rate: 20
  update_rate: 10
  transactions: 4
  shared: 1
  litter: 2
  messages: 10
  carts: 2
events:
  - {at: 6.263s, restart: [receiver], for: 129ms}
  - {at: 11.979s, restart: [0], from_save: true}
