# yaml-language-server: $schema=../scenario.schema.json
description: Thirty-two peers and their NPCs walk between four scopes
peers: 32
duration: 40s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {size: 600, rooms: 4}
