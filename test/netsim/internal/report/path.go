package report

// Path is something that Dunlin does only when things go wrong. A swarm that never gets there proves nothing about it.
type Path string

// The rare paths.
const (
	LeaseSeized      Path = "lease seized"
	HostTookOver     Path = "host took over"
	PeerIsolated     Path = "peer isolated"
	RoomsMerged      Path = "rooms merged"
	HealContested    Path = "heal contested"
	WriteVoided      Path = "write voided"
	GroupUndone      Path = "group undone"
	MessagesMissed   Path = "messages missed"
	OutcomeUnknown   Path = "call's outcome unknown"
	LeaveUndelivered Path = "leave undelivered"
	BanSpread        Path = "ban reached all"
	LongAbsence      Path = "back after two minutes"
	RoomFull         Path = "turned away by a full room"
	SaveMetWorld     Path = "save met its live world"
	RolledBack       Path = "confirmations rolled back"
)

// Paths lists them.
func Paths() []Path {
	return []Path{
		LeaseSeized, HostTookOver, PeerIsolated, RoomsMerged, HealContested, WriteVoided, GroupUndone,
		MessagesMissed, OutcomeUnknown, LeaveUndelivered, BanSpread, LongAbsence, RoomFull, SaveMetWorld, RolledBack,
	}
}
