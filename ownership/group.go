package ownership

import "github.com/dunlin/dunlin/lww"

// Group is writes that stand or fall together: one Atomically, or one handler's.
// It says what they overwrote, so that they can be undone if a split voids a part.
type Group struct {
	// Writes has each cell once, with the value that it had before the group.
	Writes []Overwrite
	// Spawned has the entities that the group made. Their cells need not be in Writes.
	Spawned []lww.ID
	// Despawned has the entities that it ended, as they were before the group.
	Despawned []Despawn
	// Reads has the cells that it looked at. An empty name stands for the entity's existence.
	Reads []CellID
}

// CellID names one component of one entity.
type CellID struct {
	_      struct{} `cbor:",toarray"`
	Entity lww.ID
	Name   string
}

// Overwrite is a cell, and the wire value that a write replaced. That is nil if the component was absent.
type Overwrite struct {
	CellID
	Was      []byte
	Streamed bool
}

// Despawn is an entity as it was before it was despawned.
type Despawn struct {
	_      struct{} `cbor:",toarray"`
	Entity lww.ID
	Traits lww.Traits
	State  []lww.Component
}
