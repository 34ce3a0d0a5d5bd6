description: A room that newcomers took over without its world must not stand over a save of it
seed: 6398
peers: 2
duration: 18s
warmup: 5s
world:
  npcs: 1
  speed: 10
  transactions: 0
events:
  - {at: 8.445s, restart: [host], for: 9.519s, from_save: true}
  - {at: 9.6s, join: 2}
  - {at: 10.947s, crash: [1]}
