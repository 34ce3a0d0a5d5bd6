# yaml-language-server: $schema=../scenario.schema.json
description: Holders crash among thirty-two peers, and their NPCs are adopted
peers: 32
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 14s, crash: [3, 7]}
  - {at: 22s, crash: [1, 20, 31]}
expect:
  ownership.orphan_ms.max: "<= 2500"
