# yaml-language-server: $schema=../scenario.schema.json
description: 128 players on home connections, with interest
peers: 128
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 1%}
clocks: {offset: 10s, drift: 100ppm}
world: {size: 1400, npcs: 0, interest_radius: 150, transactions: 0.1}
expect:
  upload_bytes_per_s.mean: "<= 32kB/s"
  upload_bytes_per_s.max: "<= 60kB/s"
  streams.near_age_ms.p50: "<= 70"
  streams.near_age_ms.p99: "<= 153"
  streams.far_age_ms.p99: "<= 2200"
  clock.spread_ms.p99: "<= 12"
  clock.rate_error_ppm: "<= 300"
