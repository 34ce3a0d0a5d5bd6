description: NPCs go back to the live world's state when a save that two have played gives way
seed: 8116
peers: 4
duration: 10s
topology: star
network:
  profile: intercontinental
world:
  npcs: 12
  speed: 40
  transactions: 1
  economy: 30
events:
  - {at: 2.841s, partition: [[0], [1], [2-3]]}
  - {at: 4.28s, heal: true}
  - {at: 4.467s, partition: [[1-2], [0, 3]]}
  - {at: 7.975s, heal: true}
