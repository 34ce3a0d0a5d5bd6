description: Mail from a sleeper that has been forgotten must not come twice
seed: 3724
peers: 3
duration: 1m11s
warmup: 5s
network:
  latency: 10ms..37ms
  jitter: 10ms
  loss: 2%
world:
  size: 400
  npcs: 0
  speed: 40
  transactions: 0
  messages: 4
events:
  - {at: 11.107s, suspend: [2], for: 1m59.776s, freeze: true}
