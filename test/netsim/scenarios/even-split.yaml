# yaml-language-server: $schema=../scenario.schema.json
description: Two sides of six, so that seniority decides
peers: 12
duration: 40s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {shared: 4, items: 4, litter: 2}
events:
  - {at: 15s, partition: [0-5, rest]}
  - {at: 25s, heal: true}
expect:
  mesh.agree_after_heal_ms.max: "<= 5000"
  ownership.avatars_replaced: "== 0"
