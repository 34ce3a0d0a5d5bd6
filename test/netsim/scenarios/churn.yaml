# yaml-language-server: $schema=../scenario.schema.json
description: Peers crash, leave and join all the time
peers: 16
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
world: {shared: 4, items: 4, litter: 2}
events:
  - {at: 12s, crash: [3, 7]}
  - {at: 16s, join: 2}
  - {at: 20s, leave: [host]}
  - {at: 24s, leave: [9, 10]}
  - {at: 25s, join: 3}
  - {at: 32s, crash: [host, 17]}
  - {at: 33s, join: 1}
  - {at: 40s, restart: [5], for: 3s}
  - {at: 48s, crash: [12]}
  - {at: 48s, leave: [13]}
  - {at: 50s, join: 2}
