# yaml-language-server: $schema=../scenario.schema.json
description: Two peers, the smallest room
peers: 2
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {size: 300, npcs: 20}
expect:
  ownership.handoffs: "> 0"
