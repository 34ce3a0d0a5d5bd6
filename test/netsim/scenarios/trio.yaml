# yaml-language-server: $schema=../scenario.schema.json
description: Three peers, one pair of which can never link
peers: 3
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
access:
  - {peers: [1, 2], nat: strict}
world: {size: 300, npcs: 20}
expect:
  mesh.links: "== 2"
  mesh.max_hops: "== 2"
