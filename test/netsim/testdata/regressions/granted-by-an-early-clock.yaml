description: A room whose clock is behind a giver's must not write in ticks that it has used
seed: 4500
peers: 2
duration: 21s
warmup: 5s
network:
  latency: 35ms..54ms
  jitter: 5ms
  duplicate: 1%
world:
  size: 200
  npcs: 6
  speed: 40
  transactions: 0
events:
  - {at: 2.467s, restart: [1]}
  - {at: 3.564s, signal: down}
  - {at: 3.627s, suspend: [receiver], for: 1.581s, freeze: true}
  - {at: 5.202s, join: 3}
  - {at: 14.988s, signal: up}
