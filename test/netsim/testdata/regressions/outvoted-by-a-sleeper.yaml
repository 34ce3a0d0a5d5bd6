description: A player whose side loses to a host that has slept must take its time, and not wait out the lead
peers: 3
duration: 75s
clocks: {offset: 10s}
network: wifi
world: {size: 200, npcs: 6, tick_rate: 20, shared: 2, items: 2, chests: 2, messages: 2, economy: 5, carts: 1, interest_radius: 100}
events:
  - {at: 6s, crash: [2]}
  - {at: 8s, suspend: [0], for: 38s, freeze: true}
  - {at: 8.1s, partition: [[0, 2], [1]]}
  - {at: 47s, restart: [2]}
  - {at: 56s, heal: true}
