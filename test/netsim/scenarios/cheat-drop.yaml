# yaml-language-server: $schema=../scenario.schema.json
description: One peer in twenty draws the routes to itself and relays nothing
peers: 20
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 20, shared: 2, items: 2}
events:
  - {at: 12s, cheat: [6], how: drop}
expect:
  cheats.attempted: ">= 100"
  clock.spread_ms.p99: "<= 16"
  transactions.latency_ms.p99: "<= 1000"
  streams.near_age_ms.p50: "<= 250"
