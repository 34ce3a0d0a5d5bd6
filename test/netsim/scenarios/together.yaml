# yaml-language-server: $schema=../scenario.schema.json
description: Eight peers start in the same instant, and end in one room
peers: 8
duration: 20s
join_over: 0s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
