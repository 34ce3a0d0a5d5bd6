# yaml-language-server: $schema=../scenario.schema.json
description: The mesh repairs itself with the signal server down, and admits peers once it is back
peers: 16
duration: 45s
mesh: {degree: 4, max_links: 6}
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 12s, signal: down}
  - {at: 15s, crash: [2, 6, 11]}
  - {at: 20s, join: 1}
  - {at: 28s, signal: up}
  - {at: 36s, join: 1}
