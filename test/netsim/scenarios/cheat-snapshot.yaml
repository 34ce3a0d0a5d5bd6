# yaml-language-server: $schema=../scenario.schema.json
description: One peer in twenty withholds its log, and offers a doctored snapshot in its place
peers: 20
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 20, shared: 2, items: 2}
events:
  - {at: 12s, cheat: [6], how: snapshot}
expect:
  cheats.attempted: ">= 50"
  cheats.succeeded: "== 0"
  clock.spread_ms.p99: "<= 16"
  transactions.latency_ms.p99: "<= 1000"
