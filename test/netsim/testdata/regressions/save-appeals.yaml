description: A save's copy of an entity must not be appealed for
seed: 2814
peers: 2
duration: 13s
warmup: 5s
world:
  size: 400
  npcs: 6
  speed: 40
  transactions: 0
  messages: 10
events:
  - {at: 6.263s, restart: [receiver], for: 129ms}
  - {at: 11.979s, restart: [0], from_save: true}
