# yaml-language-server: $schema=../scenario.schema.json
description: Thirty-two peers that all want everything, to compare topologies with
peers: 32
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 0}
expect:
  transactions.latency_ms.p99: "<= 150"
  transactions.redundancy: "<= 0.1"
  clock.spread_ms.p99: "<= 8"
