description: A peer whose one neighbour is behind must come round to the host's time
seed: 3117
peers: 3
duration: 24s
warmup: 5s
topology: star
network:
  latency: 10ms..33ms
  jitter: 5ms
  loss: 1%
  burst: 5
  downlink: 1000kB/s
  blocked_pairs: 10%
world:
  npcs: 30
  speed: 40
  transactions: 0
  shared: 2
  items: 2
events:
  - {at: 9.431s, suspend: [host], for: 2.768s, freeze: true}
  - {at: 10.839s, signal: down}
  - {at: 11.783s, suspend: [host], for: 1.008s, freeze: true}
  - {at: 12.294s, pass_host: [0]}
  - {at: 13.555s, pass_host: [1]}
  - {at: 19.842s, signal: up}
