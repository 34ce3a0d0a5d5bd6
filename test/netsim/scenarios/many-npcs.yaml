# yaml-language-server: $schema=../scenario.schema.json
description: 2,000 NPCs among thirty-two peers on 256 kB/s uplinks, and nothing starves
peers: 32
duration: 30s
warmup: 15s # the founder takes that long to send everyone the world, and to hand it out
network: {latency: 10ms..60ms, jitter: 10ms, uplink: 256kB/s}
clocks: {offset: 10s, drift: 100ppm}
world: {npcs: 2000, interest_radius: 150}
expect:
  streams.near_age_ms.p99: "<= 1000"
  streams.far_age_ms.p99: "<= 4000"
  streams.near_age_ms.max: "<= 10000"
  streams.far_age_ms.max: "<= 10000"
  transactions.latency_ms.max: "<= 5000"
