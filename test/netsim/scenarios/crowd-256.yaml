# yaml-language-server: $schema=../scenario.schema.json
description: 256 players at the same density
peers: 256
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 1%}
clocks: {offset: 10s, drift: 100ppm}
world: {size: 1980, npcs: 0, interest_radius: 150, transactions: 0.1}
expect:
  upload_bytes_per_s.mean: "<= 70kB/s"
