# yaml-language-server: $schema=../scenario.schema.json
description: One peer is cut off for 30 s, and must not reset the world when it returns
peers: 8
duration: 55s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 12s, partition: [5, rest]}
  - {at: 42s, heal: true}
expect:
  mesh.agree_after_heal_ms.max: "<= 5000"
  ownership.avatars_replaced: "== 0"
