description: Newcomers to a star whose only member has died must stay in one piece
seed: 1297
peers: 24
duration: 10s
topology: star
network:
  profile: intercontinental
clocks:
  offset: 10s
  drift: 50ppm
world:
  npcs: 30
  speed: 40
  transactions: 0
  rooms: 3
  items: 2
events:
  - {at: 3.066s, restart: [host], for: 2.65s}
