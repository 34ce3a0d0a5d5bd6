description: Two stars must keep the links between them until their hosts have weighed the sides
seed: 1291
peers: 20
duration: 21s
warmup: 5s
topology: star
network:
  latency: 15ms..93ms
  loss: 10%
  burst: 4
clocks:
  offset: 10s
world:
  size: 200
  npcs: 8
  interest_radius: 25
  shared: 1
events:
  - {at: 1.156s, partition: [[2-3, 5, 7, 10-14, 16-17], [0-1, 4, 6, 8-9, 15, 18-19]]}
  - {at: 5.215s, partition: [[17], [rest]]}
  - {at: 5.389s, heal: true}
  - {at: 6.378s, crash: [host]}
  - {at: 9.166s, partition: [[0-3, 8, 11, 17, 19], [4-7, 9-10, 12-16, 18]]}
  - {at: 13.153s, heal: true}
  - {at: 14.934s, partition: [[5], [rest]]}
  - {at: 15.265s, heal: true}
  - {at: 16.725s, partition: [[1-2, 4, 6, 8, 10, 13-14, 16-18], [0, 3, 5, 7, 9, 11-12, 15, 19]]}
  - {at: 17.04s, heal: true}
  - {at: 17.262s, crash: [receiver]}
  - {at: 17.533s, partition: [[2, 4-5, 7-9, 11, 13, 17, 19], [0-1, 3, 6, 10, 12, 14-16, 18]]}
