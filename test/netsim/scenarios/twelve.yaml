# yaml-language-server: $schema=../scenario.schema.json
description: Twelve peers with jitter, loss and clocks ten seconds off
peers: 12
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
expect:
  mesh.links: "<= 55"
  clock.spread_ms.p99: "<= 12"
  transactions.latency_ms.p99: "<= 350"
  transactions.redundancy: "<= 0.25"
