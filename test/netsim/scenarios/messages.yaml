description: Calls and reliable messages on Wi-Fi, through a long absence, a crash, a stall and a leave.
peers: 8
duration: 50s
network: wifi
world: {size: 300, npcs: 6, items: 2, shared: 1, messages: 4}
events:
  - {at: 8s, partition: [6-7, rest]}
  - {at: 12s, stall: [3], for: 3s, mid_frame: true}
  - {at: 20s, crash: [host]}
  - {at: 38s, heal: true}
  - {at: 44s, leave: [4]}
expect:
  messages.sent: ">= 1000"
