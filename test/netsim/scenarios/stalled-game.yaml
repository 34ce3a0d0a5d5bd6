# yaml-language-server: $schema=../scenario.schema.json
description: Game loops stop, the host's too, and their leases move on with nothing lost
peers: 8
duration: 35s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 12s, stall: [2], for: 5s}
  - {at: 19s, stall: [host], for: 5s}
  - {at: 26s, stall: [3, 4], for: 3s, mid_frame: true}
expect:
  ownership.gap_ms.max: "<= 2500"
