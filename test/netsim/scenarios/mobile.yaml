# yaml-language-server: $schema=../scenario.schema.json
description: A full default room on phones
peers: 32
duration: 45s
warmup: 15s
network: mobile
clocks: {offset: 10s, drift: 100ppm}
world: {size: 700, npcs: 100, interest_radius: 150}
expect:
  upload_bytes_per_s.mean: "<= 48kB/s"
  mesh.links_opened: "<= 320"
  mesh.join_ms.p50: "<= 2700"
