package charter

import (
	"cmp"
	"slices"

	"github.com/dunlin/dunlin/lww"
)

const (
	// restartGap is skipped by a player who restarts, past ids that its last run
	// minted and the host never heard of.
	restartGap = 4096
	// scatter is the range in which a run starts the counter of an unused domain. The same key may
	// have minted in a room that this one has yet to meet, and two entities cannot share a name.
	scatter = 1 << 19
	// playerDomains are numbered from 1.
	playerDomains = int(lww.PredictedDomain) - 1
)

// Mint is one player's use of one domain.
type Mint struct {
	Player lww.Player
	Domain lww.Domain
}

// Rename shows a mint under another domain, because its own was taken.
type Rename struct {
	Mint
	To lww.Domain
}

// Home is a domain that a saved world had used, up to the counter Minted. It is kept for Player, unless that is zero.
type Home struct {
	Mint
	Minted uint32
}

// Proposed returns the domain that a player asks for, and gets if nobody has used it.
func Proposed(p lww.Player) lww.Domain { return lww.Domain(1 + uint64(p)%uint64(playerDomains)) }

// Owner returns the seat that games know by a domain, or nil. A member that has gone has none.
func (c *Charter) Owner(shown lww.Domain) *Seat { return c.byDomain[shown] }

// Shown returns the domain under which games see a player's entities in domain d.
func (c *Charter) Shown(p lww.Player, d lww.Domain) lww.Domain {
	if to, ok := c.renamed[Mint{p, d}]; ok {
		return to
	}
	return d
}

// Name returns the id under which games see an entity. It reports false if that
// id is one that another member may mint, until the host has renamed one of them.
func (c *Charter) Name(id lww.ID) (lww.Entity, bool) {
	d := c.Shown(id.Maker, id.Entity.Domain())
	owner := c.byDomain[d]
	return lww.MakeEntity(d, id.Entity.Counter()), owner == nil || owner.Player == id.Maker || id.Entity.Counter() < owner.First
}

// SameNames reports whether two charters show every entity under the same id.
func (c *Charter) SameNames(other *Charter) bool { return slices.Equal(c.renames, other.renames) }

// Renames returns the mints that are shown under another domain. The slice is shared.
func (c *Charter) Renames() []Rename { return c.renames }

// Homes returns the domains that the room's save had used. The slice is shared.
func (c *Charter) Homes() []Home { return c.homes }

// Saved reports whether an id had been minted when the room's save was made.
func (c *Charter) Saved(e lww.Entity) bool {
	return slices.ContainsFunc(c.homes, func(h Home) bool { return h.Domain == e.Domain() && e.Counter() <= h.Minted })
}

// domains hands out the domains of a draft.
type domains struct {
	*Charter
	replica Replica
}

// minted returns the highest counter known to have been used in a domain.
func (c domains) minted(d lww.Domain) uint32 {
	minted := c.replica.Minted(d)
	for _, h := range c.homes {
		if h.Domain == d {
			minted = max(minted, h.Minted)
		}
	}
	return minted
}

// taken returns the domains that players other than p have, or had lately.
func (c domains) taken(p lww.Player) map[lww.Domain]bool {
	taken := map[lww.Domain]bool{}
	for _, s := range c.Seats {
		if s.Player != p {
			taken[c.Shown(s.Player, s.Domain)] = true
		}
	}
	for _, r := range c.renames {
		if r.Player != p {
			taken[r.To] = true
		}
	}
	for _, h := range c.homes {
		if h.Player != p && h.Player != 0 {
			taken[c.Shown(h.Player, h.Domain)] = true
		}
	}
	return taken
}

// free returns the first domain from wish on that was never used, or else
// the least used that nobody has, and the highest counter in it.
func (c domains) free(wish lww.Domain) (best lww.Domain, minted uint32) {
	taken := c.taken(0)
	for i := range playerDomains {
		d := lww.Domain(1 + (int(wish)+playerDomains-1+i)%playerDomains)
		if taken[d] {
			continue
		}
		used := c.minted(d)
		if used == 0 {
			return d, 0
		}
		if best == 0 || used < minted {
			best, minted = d, used
		}
	}
	return best, minted
}

// assign gives a seat a free domain, whose counter carries on.
func (c domains) assign(s *Seat, wish lww.Domain) {
	d, minted := c.free(wish)
	if minted > lww.MaxCounter/4*3 {
		// Every free domain is spent, or a member has spawned to make it look so. Ids that still live are renamed.
		minted = 0
	}
	s.Domain, s.First = d, cmp.Or(minted, scattered(s.ID))+1
}

func scattered(run ID) uint32 { return uint32(run%scatter) &^ 0xff }

// resume gives a seat the domain of its player's last run, or else its home. It reports false if that is nearly spent, or there is none.
func (c domains) resume(s *Seat) bool {
	var domain lww.Domain
	var minted uint32
	found := false
	for _, h := range c.homes {
		if h.Player == s.Player && h.Domain != lww.AuthorityDomain && !c.taken(s.Player)[c.Shown(h.Player, h.Domain)] {
			domain, found = h.Domain, true
		}
	}
	for _, earlier := range c.Seats {
		if earlier.Player == s.Player {
			domain, minted, found = earlier.Domain, earlier.First, true
		}
	}
	minted = max(minted, c.minted(domain))
	if !found || minted >= lww.MaxCounter/2 {
		return false
	}
	s.Domain, s.First = domain, minted+restartGap
	return true
}

func (c domains) rename(from Mint) {
	to, _ := c.free(Proposed(from.Player))
	others := slices.DeleteFunc(c.renames, func(r Rename) bool { return r.Mint == from })
	c.renames = appendBounded(others, Rename{from, to}, maxRenames)
}
