# yaml-language-server: $schema=../scenario.schema.json
description: The host dies, and so does its successor as soon as it takes over
peers: 12
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 15s, crash: [host]}
  - {at: 15s, crash: [host]}
expect:
  ownership.orphan_ms.max: "<= 4000"
