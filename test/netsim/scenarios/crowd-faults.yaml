# yaml-language-server: $schema=../scenario.schema.json
description: A crowd on Wi-Fi in which people come and go
peers: 64
duration: 45s
warmup: 10s
network: wifi
clocks: {offset: 10s, drift: 100ppm}
world: {size: 1000, npcs: 100, interest_radius: 150, transactions: 0.5}
events:
  - {at: 15s, crash: [20-29]}
  - {at: 20s, join: 10}
  - {at: 28s, partition: [40-59, rest]}
  - {at: 34s, heal: true}
expect:
  upload_bytes_per_s.mean: "<= 60kB/s"
  mesh.links_opened: "<= 900"
