description: The banned member hosts a side of its own, and must learn that it has lost
peers: 4
duration: 30s
world: {npcs: 0}
events:
  - {at: 5s, partition: [[1], rest]}
  - {at: 11s, ban: [1]}
  - {at: 13s, heal: true}
