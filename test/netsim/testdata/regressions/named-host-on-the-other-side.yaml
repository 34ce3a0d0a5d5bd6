description: A named host that leads another side must not be waited for
seed: 7269
peers: 5
duration: 19s
warmup: 5s
network:
  latency: 7ms..40ms
  loss: 1%
  burst: 5
clocks:
  offset: 24h0m0s
  drift: 300ppm
world:
  npcs: 0
  transactions: 1
  items: 2
events:
  - {at: 1.757s, crash: [2]}
  - {at: 2.497s, network: {profile: lan}}
  - {at: 7.012s, partition: [[0-2], [3-4]]}
  - {at: 7.24s, heal: true}
  - {at: 7.49s, partition: [[4], [rest]]}
  - {at: 8.502s, pass_host: [3]}
  - {at: 12.188s, partition: [[receiver], [rest]]}
  - {at: 18.03s, crash: [0]}
