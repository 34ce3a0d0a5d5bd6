# yaml-language-server: $schema=../scenario.schema.json
description: Thirty-two players on Wi-Fi pick up, drop and trade scarce items
peers: 32
duration: 30s
network: {profile: wifi}
world: {npcs: 0, economy: 40, transactions: 0.5, size: 700, interest_radius: 150}
expect:
  economy.confirmed: ">= 200"
  economy.latency_ms.p50: "<= 330"
  economy.latency_ms.p99: "<= 1000"
