description: An entity from a beaten room must not be seized from a member that is playing it
seed: 1597
peers: 6
duration: 14s
warmup: 5s
network:
  latency: 29ms..94ms
  jitter: 30ms
  loss: 10%
access:
  - {peers: [1-2, 4], nat: strict}
world:
  size: 400
  npcs: 4
  transactions: 0
events:
  - {at: 2.39s, partition: [[0-2, 4], [3, 5]]}
  - {at: 2.464s, suspend: [giver], for: 7.54s, freeze: true}
  - {at: 2.974s, signal: down}
  - {at: 6.113s, signal: up}
  - {at: 11.123s, heal: true}
