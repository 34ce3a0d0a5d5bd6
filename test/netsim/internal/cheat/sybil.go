package cheat

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// secedeAt is the round by which the host has had time to hear of the aliases.
const secedeAt = 19

// alias is a peer that exists only in the cheater's messages.
type alias struct {
	key      ed25519.PrivateKey
	identity mesh.Identity
	domain   lww.Domain
}

func (a *alias) sign(msg wire.Writer) []byte { return msg.Raw(ed25519.Sign(a.key, msg)) }

// sybil makes up more peers than the room has, and claims to host them as the
// larger side of a split. It vouches for each from the one socket that it has.
func sybil(c *Cheater) trick {
	m := c.node.Mesh
	host := m.Charter().Host
	aliases := make([]alias, len(m.Charter().Seats)+2)
	for i := range aliases {
		seed := binary.BigEndian.AppendUint64(make([]byte, ed25519.SeedSize-8), c.random.Uint64())
		aliases[i].key = ed25519.NewKeyFromSeed(seed)
		aliases[i].domain = lww.PredictedDomain - 1 - lww.Domain(i%mesh.MaxMembers)
		copy(aliases[i].identity[:], aliases[i].key[ed25519.SeedSize:])
	}
	var hostSocket string
	return trick{
		receiving: func(_ mesh.LinkID, p []byte) {
			eachMessage(p, func(msg []byte) {
				// The host names its socket when it asks an alias for a claim.
				if wire.Type(msg[0]) == wire.Routed && len(msg) > mesh.RoutedOverhead {
					if t, r := wire.Open(msg[mesh.RoutedOverhead:]); t == wire.ClaimAsk {
						hostSocket = string(r.Bytes(len(msg)))
					}
				}
			})
		},
		act: func(now time.Duration, round int) {
			if round%5 == 0 {
				c.advertise(now, aliases, uint64(round))
				c.vouch(aliases, host, hostSocket)
			}
			if r := c.prey(c.heldByAnother); r != nil && round == secedeAt {
				c.secede(now, aliases, r)
			}
		},
	}
}

// advertise links every alias to the cheater, under numbers that outrun its node's own adverts.
func (c *Cheater) advertise(now time.Duration, aliases []alias, round uint64) {
	m := c.node.Mesh
	advert := func(who mesh.Identity, domain lww.Domain, links []mesh.ID) wire.Writer {
		w := wire.Start(wire.Advert).Raw(who[:]).Uvarint(1<<20 + round)
		w = charter.Stance{Host: m.Charter().Host, Domain: domain, Returning: true}.Append(w)
		w = w.Flags(false, false).Text(m.Stats().Socket).Count(len(links))
		for _, id := range slices.Sorted(slices.Values(links)) {
			w = w.Uint64(uint64(id)).Count(1)
		}
		return w
	}
	links := slices.Collect(m.Neighbours())
	for _, a := range aliases {
		c.tell(now, a.sign(advert(a.identity, a.domain, []mesh.ID{m.ID()})))
		links = append(links, a.identity.ID())
	}
	self, _ := m.Identity(m.ID())
	c.tell(now, m.Sign(advert(self, m.Room().Stance().Domain, links)))
}

// vouch sends a well-signed claim for every alias, all from the cheater's socket.
func (c *Cheater) vouch(aliases []alias, host mesh.ID, hostSocket string) {
	if hostSocket == "" {
		return
	}
	for _, a := range aliases {
		signed := a.sign(wire.Start(wire.Claim).Raw(a.identity[:]).Text(c.node.Mesh.Stats().Socket).Uint64(uint64(host)))
		claim := base64.StdEncoding.EncodeToString(slices.Concat(a.identity[:], signed[len(mesh.Unsigned(signed)):]))
		c.Tell(hostSocket, fmt.Appendf(nil, `{"Dunlin":{"kind":6,"text":%q}}`, claim))
		c.attempts++
	}
}

// secede has the cheater's own node believe in the aliases, and open a term as their host.
func (c *Cheater) secede(now time.Duration, aliases []alias, loot *lww.Record) {
	m := c.node.Mesh
	var seats []charter.Seat
	for _, a := range aliases {
		seat := charter.Seat{ID: a.identity.ID(), Player: a.identity.Player(), Domain: a.domain, First: 1}
		seats = append(seats, seat)
		stance := charter.Stance{Host: m.ID(), Domain: a.domain, Returning: true}
		m.Room().Observe(now, charter.Peer{ID: seat.ID, Player: seat.Player, Stance: stance, Reachable: true, Proved: true})
	}
	if own := m.Charter().Seat(m.ID()); own != nil {
		seats = append(seats, *own)
		m.Charter().Seats = seats
		c.commit(now, c.seizure(now, loot, m.Room().NextTerm()))
		m.Room().OpenTerm(now)
	}
}
