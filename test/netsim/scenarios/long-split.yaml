# yaml-language-server: $schema=../scenario.schema.json
description: A split that outlasts the two minutes after which members are dropped
peers: 7
duration: 160s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 30}
events:
  - {at: 12s, partition: [0-2, rest]}
  - {at: 145s, heal: true}
expect:
  mesh.agree_after_heal_ms.max: "<= 5000"
  ownership.avatars_replaced: "== 0"
