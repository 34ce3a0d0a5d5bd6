# yaml-language-server: $schema=../scenario.schema.json
description: The same economy among 128 players, which may take half as long again
peers: 128
duration: 24s
warmup: 14s
network: {profile: wifi}
world: {npcs: 0, economy: 160, transactions: 0.5, size: 1400, interest_radius: 150}
expect:
  economy.confirmed: ">= 600"
  economy.latency_ms.p50: "<= 495"
  economy.latency_ms.p99: "<= 1500"
