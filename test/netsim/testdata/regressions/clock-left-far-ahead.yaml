description: The room passes ticks that a clock which was far ahead has used
seed: 7147
peers: 3
duration: 2m30s
warmup: 5s
world:
  size: 200
  npcs: 4
  speed: 10
  transactions: 0
events:
  - {at: 30.517s, suspend: [host], for: 39.624s, freeze: true}
  - {at: 52.478s, restart: [2], for: 27.414s}
  - {at: 1m6.747s, signal: down}
  - {at: 1m32.304s, signal: up}
