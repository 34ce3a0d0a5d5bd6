# yaml-language-server: $schema=../scenario.schema.json
description: The server is away for two seconds, in which three newcomers begin to dial
peers: 2
duration: 20s
world: {npcs: 20}
events: [{at: 6s, signal: down}, {at: 6s, join: 3}, {at: 8s, signal: up}]
expect:
  clock.backward_ticks: "== 0"
  mesh.join_ms.max: "<= 6000"
