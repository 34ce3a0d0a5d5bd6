# yaml-language-server: $schema=../scenario.schema.json
description: Half of the peers are behind strict NATs, and are routed round
peers: 12
duration: 25s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
access:
  - {peers: [6-11], nat: strict}
