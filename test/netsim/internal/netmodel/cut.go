package netmodel

// Partition cuts every path between sites on different sides, and replaces any
// earlier partition. Sites that it does not list are on the first side.
func (m *Model) Partition(sides [][]int) {
	for _, s := range m.sites {
		s.side = 0
	}
	for side, members := range sides {
		for _, i := range members {
			m.site(i).side = side
		}
	}
	m.split = len(sides) > 1
}

// Cut drops what one site sends to another. The way back is left alone.
func (m *Model) Cut(from, to int) { m.cuts[[2]int{from, to}] = true }

// Heal ends the partition and every cut.
func (m *Model) Heal() {
	m.Partition(nil)
	clear(m.cuts)
}

// Whole reports whether there is no partition and no cut.
func (m *Model) Whole() bool { return !m.split && len(m.cuts) == 0 }

// Side is the index of the site's side in the partition, or 0 if there is none.
func (m *Model) Side(i int) int { return m.site(i).side }

// Blocked reports whether NATs keep two sites from ever linking.
func (m *Model) Blocked(a, b int) bool {
	if m.site(a).StrictNAT && m.site(b).StrictNAT {
		return true
	}
	return m.conditions.Blocked > 0 && m.fixed(min(a, b), max(a, b)) < m.conditions.Blocked
}

// Carries reports whether packets can get from one site to another at all.
func (m *Model) Carries(from, to int) bool {
	if m.site(from).side != m.site(to).side || len(m.cuts) > 0 && m.cuts[[2]int{from, to}] {
		return false
	}
	return !m.Blocked(from, to)
}
