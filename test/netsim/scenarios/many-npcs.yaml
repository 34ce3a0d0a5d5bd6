# yaml-language-server: $schema=../scenario.schema.json
description: 2,000 NPCs among thirty-two peers on 256 kB/s uplinks, and nothing starves
peers: 32
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, uplink: 256kB/s}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 2000, interest_radius: 150}
expect:
  streams.near_age_ms.max: "<= 5000"
  streams.far_age_ms.max: "<= 5000"
  transactions.latency_ms.max: "<= 5000"
