# yaml-language-server: $schema=../scenario.schema.json
description: Thirty-two peers split 20 to 12, play on, and heal
peers: 32
duration: 40s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 15s, partition: [0-19, rest]}
  - {at: 25s, heal: true}
expect:
  mesh.agree_after_heal_ms.max: "<= 5000"
  ownership.avatars_replaced: "== 0"
