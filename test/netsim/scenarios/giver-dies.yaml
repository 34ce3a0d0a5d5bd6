# yaml-language-server: $schema=../scenario.schema.json
description: The giver of a lease dies in the middle of the handoff, three times
peers: 12
duration: 35s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 12s, crash: [giver]}
  - {at: 19s, crash: [giver]}
  - {at: 26s, crash: [giver]}
expect:
  ownership.orphan_ms.max: "<= 4000"
