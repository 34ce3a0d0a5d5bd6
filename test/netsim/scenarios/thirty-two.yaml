# yaml-language-server: $schema=../scenario.schema.json
description: Thirty-two peers pass NPCs to the nearest player
peers: 32
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
expect:
  ownership.gap_ms.p50: "<= 100"
  ownership.nearest_share: ">= 0.95"
  ownership.flap_share: "<= 2%"
