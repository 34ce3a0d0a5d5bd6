# yaml-language-server: $schema=../scenario.schema.json
description: 512 players at the same density
peers: 512
duration: 30s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 1%}
clocks: {offset: 10s, drift: 100ppm}
world: {size: 2800, npcs: 0, interest_radius: 150, transactions: 0.1}
