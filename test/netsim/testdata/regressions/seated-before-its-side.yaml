description: A peer back from a split must not be seated while others of its side flicker out of the routes
seed: 1143
peers: 7
duration: 15s
warmup: 5s
topology: star
world:
  size: 400
  npcs: 1
  interest_radius: 200
  transactions: 0
events:
  - {at: 2.717s, crash: [5]}
  - {at: 8.499s, partition: [[0-1, 6], [2-5]]}
  - {at: 13.781s, heal: true}
