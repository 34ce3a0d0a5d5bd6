description: The ban is void, so it must not keep the two sides apart
seed: 11
peers: 2
duration: 45s
topology: full
world: {npcs: 8, tick_rate: 10}
events:
  - {at: 13.373s, partition: [[1], [0]]}
  - {at: 18s, ban: [0]}
  - {at: 25s, heal: true}
