description: A loader whose live room dies before sending its world must keep the save
seed: 7566
peers: 2
duration: 18s
warmup: 5s
network:
  latency: 26ms..55ms
  jitter: 30ms
world:
  npcs: 2
  speed: 40
  transactions: 0
events:
  - {at: 3.805s, restart: [1]}
  - {at: 14.203s, restart: [1], from_save: true}
  - {at: 15.311s, roam: [host]}
  - {at: 17.846s, restart: [host], from_save: true}
