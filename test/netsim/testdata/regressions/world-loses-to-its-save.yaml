description: Calls that a save includes are not rolled back when it wins
seed: 5841
peers: 3
duration: 2m33s
warmup: 5s
topology: star
network:
  latency: 13ms..53ms
  jitter: 30ms
  downlink: 256kB/s
world:
  size: 200
  npcs: 0
  speed: 40
  economy: 19
  carts: 1
events:
  - {at: 19.662s, restart: [receiver], for: 1m57.29s, from_save: true}
  - {at: 41.435s, partition: [[0, 2], [rest]]}
  - {at: 45.634s, restart: [host]}
