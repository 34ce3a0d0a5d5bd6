package lww

import "slices"

// hearing works out what testimony establishes, and changes nothing.
type hearing struct {
	*Testimony
	store    *Store
	holdings map[Author]*Word
	// restating has the authors for which [hearing.restatedSince] holds of some entity.
	restating map[Author]bool
}

func (s *Store) hear(t *Testimony) *hearing {
	h := &hearing{Testimony: t, store: s, holdings: map[Author]*Word{}, restating: map[Author]bool{}}
	for _, w := range t.Holdings {
		h.holdings[w.Author] = w
		h.restating[w.Author] = slices.ContainsFunc(w.Copy.order, func(id ID) bool {
			own := w.Copy.lease(id, Term{})
			return own != nil && own.Holder == w.Author && h.restatedSince(id, own)
		})
	}
	return h
}

func (h *hearing) findings() (found []finding) {
	type name struct {
		id   ID
		term Term
	}
	opened := map[name]bool{}
	for _, w := range append([]*Word{&h.Witness}, h.Holdings...) {
		for _, id := range w.Copy.order {
			for _, l := range w.Copy.leases[id] {
				if opened[name{id, l.Epoch.Term}] || w != &h.Witness && l.Origin.Author != w.Author {
					continue
				}
				if l := h.opened(id, l); l != nil {
					opened[name{id, l.Epoch.Term}] = true
					found = append(found, finding{id, l})
				}
			}
		}
	}
	for _, r := range h.store.order {
		for mine := range r.all() {
			if mine.Dead || opened[name{r.ID, mine.Epoch.Term}] {
				continue
			}
			if l := h.continued(r.ID, mine); l != nil {
				found = append(found, finding{r.ID, l})
			}
		}
	}
	return found
}

// unheard reports whether a transaction is one that the testimony stands in for.
func (h *hearing) unheard(s Stamp) bool {
	_, listed := h.Authors[s.Author]
	return listed && !h.Applied(s) && h.Witness.Covers(s)
}

// opened returns a lease that an unheard spawn or seizure began, or nil. The rules are those of Store.begin.
func (h *hearing) opened(id ID, claimed *Lease) *Lease {
	if !h.unheard(claimed.Origin) {
		return nil
	}
	author, term := claimed.Origin.Author, claimed.Epoch.Term
	if own := h.holdings[author]; own != nil && own.Copy.lease(id, term) == nil {
		return nil // Its supposed author does not know it.
	}
	l := h.version(id, term, author)
	if l == nil || l.Origin != claimed.Origin {
		return nil
	}
	old := h.store.leaseOf(id, term)
	switch {
	case old != nil && (l.Traits.Policy != Pinned || old.Traits.Policy != Pinned || l.compareGrants(old) <= 0):
		return nil
	case term == Term{} && (id.Maker != h.Authors[author] || l.Traits.Policy == Pinned && l.Holder != author):
		return nil
	case term != Term{} && (term.Host != author || h.store.lineage.ancient(term)):
		return nil
	}
	return l
}

// version returns a copy of the best account of a lease that an author began or held: its own,
// or else the witness's. If that says who holds it now, that member's own is better still.
func (h *hearing) version(id ID, term Term, author Author) *Lease {
	source := &h.Witness
	if own := h.holdings[author]; own != nil && own.Copy.lease(id, term) != nil && !h.premature(id, own.Copy.lease(id, term), author) {
		source = own
	}
	l := source.Copy.lease(id, term)
	if l == nil {
		return nil
	}
	if next := h.holdings[l.Holder]; next != nil {
		if held := next.Copy.lease(id, term); held != nil && held.compareGrants(l) >= 0 && held.Traits == l.Traits && held.Origin == l.Origin && !h.premature(id, held, l.Holder) {
			source, l = next, held
		}
	}
	if !source.knew(l) {
		return nil
	}
	l = l.clone()
	// A write with a stamp from the future would shut out the true ones that follow.
	l.keepCells(func(c *Cell) bool {
		return c.By == l.Grant || source.Covers(c.By) && (l.Holder == 0 || c.By.Author == l.Holder)
	})
	return l
}

// premature reports whether the witness's older lease must stand in for an author's own. If it does for one
// pinned entity it does for those that have ended, or their ends would show ahead of the writes that came with them.
func (h *hearing) premature(id ID, own *Lease, author Author) bool {
	older := h.Witness.Copy.lease(id, Term{})
	return h.restatedSince(id, own) || h.restating[author] && own.Dead && own.Traits.Policy == Pinned && older != nil && older.Epoch == own.Epoch
}

// restatedSince reports whether an author has spawned a pinned entity again, in a transaction that is still to come.
func (h *hearing) restatedSince(id ID, own *Lease) bool {
	older := h.Witness.Copy.lease(id, Term{})
	return older != nil && own.Epoch.Term == Term{} && own.Traits.Policy == Pinned && older.Traits == own.Traits &&
		older.Epoch.Counter < own.Epoch.Counter && !h.Witness.Covers(own.Origin)
}

// continued returns what unheard transactions made of a lease that the store has, or nil if nothing.
func (h *hearing) continued(id ID, mine *Lease) *Lease {
	var theirs *Lease
	if _, listed := h.Authors[mine.Holder]; listed {
		theirs = h.version(id, mine.Epoch.Term, mine.Holder)
	} else if mine.Traits.Policy == Shared {
		theirs = h.version(id, mine.Epoch.Term, 0)
	} else {
		return nil
	}
	if h.forgotten(id, mine) {
		dead := mine.clone()
		dead.kill()
		return dead
	}
	if theirs == nil || theirs.Origin != mine.Origin || theirs.Traits != mine.Traits {
		return nil
	}
	if theirs.compareGrants(mine) > 0 {
		if !mine.Transferable() || h.Applied(theirs.Grant) {
			return nil
		}
		return theirs
	}
	theirs.keepCells(func(c *Cell) bool {
		return c.By != mine.Grant && !h.Applied(c.By) && (c.By.Author == mine.Holder || mine.Holder == 0 && h.unheard(c.By))
	})
	if len(theirs.Cells) == 0 && !theirs.Dead {
		return nil
	}
	l := mine.clone()
	l.absorb(theirs)
	if !l.portable() {
		return nil
	}
	return l
}

// forgotten reports whether an entity was despawned so long ago that its tombstone has gone.
func (h *hearing) forgotten(id ID, mine *Lease) bool {
	lacks := func(w *Word) bool { return w.Copy.leases[id] == nil && w.knew(mine) }
	if mine.Traits.Policy == Shared {
		// The far side drops a destroy-on-leave entity merely because its keeper is on this one.
		_, keeperListed := h.Authors[mine.Keeper()]
		return h.Apart && lacks(&h.Witness) && (mine.Keeper() == 0 || keeperListed)
	}
	own := h.holdings[mine.Holder]
	if own != nil && (!lacks(own) || !mine.Transferable()) {
		return lacks(own)
	}
	// A holder also lacks what has since changed hands twice.
	for _, w := range h.Holdings {
		if w.Copy.leases[id] != nil {
			return false
		}
	}
	return lacks(&h.Witness)
}
