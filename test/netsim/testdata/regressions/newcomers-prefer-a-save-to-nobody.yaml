description: Newcomers go to a loaded save, and not to a charter whose members are all dead
seed: 5851
peers: 9
duration: 5s
warmup: 5s
topology: star
network:
  latency: 35ms..141ms
  loss: 2%
  downlink: 1000kB/s
access:
  - {peers: [2-3], latency: 34ms, loss: 3%, uplink: 96kB/s}
world:
  size: 200
  npcs: 1
  speed: 40
  transactions: 0
events:
  - {at: 2.903s, roam: [host]}
  - {at: 3.549s, restart: [0], for: 1.333s, from_save: true}
