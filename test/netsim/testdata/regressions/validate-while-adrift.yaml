description: Validate holds for a loader's spawns while they wait for the live room
seed: 6517
peers: 5
duration: 16s
warmup: 5s
network:
  profile: mobile
access:
  - {peers: [0], latency: 20ms, loss: 4%, uplink: 48kB/s}
world:
  npcs: 0
  tick_rate: 20
  shared: 3
  validate: true
events:
  - {at: 6.875s, roam: [host]}
  - {at: 7.39s, leave: [host]}
  - {at: 12.468s, restart: [0, 4], for: 942ms, from_save: true}
