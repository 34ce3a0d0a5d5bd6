# yaml-language-server: $schema=../scenario.schema.json
description: Burst loss, duplicates, blocked pairs, one thin uplink, and a spell on mobile
peers: 12
duration: 45s
network: {profile: wifi, duplicate: 1%, blocked_pairs: 10%}
clocks: {offset: 10s, drift: 100ppm}
access:
  - {peers: [7], latency: 60ms, uplink: 32kB/s}
events:
  - {at: 20s, network: mobile}
  - {at: 30s, network: wifi}
