# yaml-language-server: $schema=../scenario.schema.json
description: Three sides, with the host on the smallest
peers: 12
duration: 40s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 15s, partition: [0-2, 3-6, rest]}
  - {at: 25s, heal: true}
expect:
  mesh.agree_after_heal_ms.max: "<= 5000"
  ownership.avatars_replaced: "== 0"
