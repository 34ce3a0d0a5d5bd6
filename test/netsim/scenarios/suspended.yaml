# yaml-language-server: $schema=../scenario.schema.json
description: Processes are stopped, a laptop sleeps, and a wall clock is set back
peers: 8
duration: 45s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 12s, suspend: [4], for: 5s}
  - {at: 22s, suspend: [host], for: 5s}
  - {at: 32s, suspend: [2], for: 5s, freeze: true}
  - {at: 40s, clock_jump: [5], by: -1h}
expect:
  ownership.avatars_replaced: "== 0"
