# yaml-language-server: $schema=../scenario.schema.json
description: The receiver of a lease dies in the middle of the handoff, three times
peers: 12
duration: 35s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 12s, crash: [receiver]}
  - {at: 19s, crash: [receiver]}
  - {at: 26s, crash: [receiver]}
expect:
  ownership.orphan_ms.max: "<= 4000"
