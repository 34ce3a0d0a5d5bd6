// Package charter decides who has a seat, who hosts, and whose history stands.
package charter

import "github.com/dunlin/dunlin/mesh"

type (
	Charter  = mesh.Charter
	Seat     = mesh.Seat
	Standing = mesh.Standing
)

const (
	Present  = mesh.Present
	Absent   = mesh.Absent
	Expired  = mesh.Expired
	Left     = mesh.Left
	Replaced = mesh.Replaced
	Kicked   = mesh.Kicked
)
