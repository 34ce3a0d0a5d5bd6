# yaml-language-server: $schema=../scenario.schema.json
description: An economy outlasts its host, a split in which a side goes on alone, and a restart
peers: 7
duration: 45s
network: {profile: wifi}
world: {npcs: 0, economy: 12, transactions: 2}
events:
  - {at: 8s, crash: [host]}
  - {at: 16s, partition: [2, rest]}
  - {at: 30s, heal: true}
  - {at: 36s, suspend: [host], for: 3s}
expect:
  economy.confirmed: ">= 100"
