# yaml-language-server: $schema=../scenario.schema.json
description: Players restart with the same key, and get their avatars back
peers: 8
duration: 40s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 12s, restart: [3]}
  - {at: 18s, restart: [5], for: 8s}
  - {at: 30s, restart: [host], for: 2s}
expect:
  ownership.avatars_replaced: "== 0"
