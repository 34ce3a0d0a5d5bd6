# yaml-language-server: $schema=../scenario.schema.json
description: One peer in twenty makes up more peers than the room has, and claims to host them
peers: 20
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 20, shared: 2, items: 2}
events:
  - {at: 12s, cheat: [6], how: sybil}
expect:
  cheats.attempted: ">= 100"
  cheats.succeeded: "== 0"
  transactions.latency_ms.p99: "<= 1000"
  streams.near_age_ms.p99: "<= 500"
