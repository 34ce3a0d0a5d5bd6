# yaml-language-server: $schema=../scenario.schema.json
description: The host crashes along with two other holders
peers: 32
duration: 25s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 15s, crash: [host, 7, 20]}
expect:
  ownership.orphan_ms.max: "<= 4000"
