# yaml-language-server: $schema=../scenario.schema.json
description: One peer in twenty signs for others, alters what it relays and mints in others' domains
peers: 20
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 20, shared: 2, items: 2}
events:
  - {at: 12s, cheat: [6], how: forge}
expect:
  cheats.attempted: ">= 50"
  cheats.succeeded: "== 0"
  clock.spread_ms.p99: "<= 16"
  transactions.latency_ms.p99: "<= 1000"
