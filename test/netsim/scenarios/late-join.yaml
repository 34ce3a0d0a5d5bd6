# yaml-language-server: $schema=../scenario.schema.json
description: Newcomers arrive in a world that has been running
peers: 6
duration: 40s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 300}
events:
  - {at: 15s, join: 1}
  - {at: 22s, join: 4}
  - {at: 39s, join: 1}
expect:
  mesh.join_ms.max: "<= 3000"
