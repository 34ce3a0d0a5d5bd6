# yaml-language-server: $schema=../scenario.schema.json
description: Twelve peers with loss and a partition, short enough to run live
peers: 12
duration: 25s
warmup: 6s
network: {latency: 10ms..60ms, jitter: 10ms, loss: 2%}
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 10s, partition: [0-6, rest]}
  - {at: 16s, heal: true}
