package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// maxKnown bounds the peers remembered, reachable or not.
	maxKnown = 4 * MaxMembers
	// An unreachable peer is forgotten after this long. It brings its advert with it when it returns.
	forgetMemberAfter = time.Minute
)

// member is what this peer knows of another, whether or not it has a seat. Each
// group of fields is written by one part of the mesh, which the comments name.
type member struct {
	id       ID
	player   lww.Player
	identity Identity

	// flood: its newest advert, and the same as it travels, or nil if none has come.
	advert advert
	signed []byte
	// askedSeatAt and thinAt are when its advert began to ask for a seat, and to say that it is thin.
	askedSeatAt, thinAt time.Duration
	// governor: whether it is excused from hosting.
	excused bool
	// router
	place
	// linkSet: the link to it that is up, or else the one that has gone quiet.
	link, quiet *conn
	// dialler
	dialling backoff
	// courier
	pairKey *pairKey
	mail    mailbox
	// prover
	proof proof
	// spares
	demand demand
	// strangers: the last socket of its that the server reported closed.
	socketLeft string
}

// roster has the peers that this one knows of, itself among them.
type roster struct {
	self *member
	byID map[ID]*member
	// all is in id order.
	all []*member
	// postmarks has how much mail had come from the last peers to be forgotten. One that was only asleep will send some again.
	postmarks []postmark
}

type postmark struct {
	from     ID
	received uint64
}

func newRoster(now time.Duration, self Identity) *roster {
	r := &roster{byID: map[ID]*member{}}
	r.self = r.add(now, self)
	return r
}

// add returns the entry for an identity, making one if there is room, and else nil.
func (r *roster) add(now time.Duration, identity Identity) *member {
	id := identity.ID()
	if p := r.byID[id]; p != nil || len(r.all) >= maxKnown {
		return p
	}
	p := &member{id: id, player: identity.Player(), identity: identity, place: place{index: -1, changedAt: now}}
	for _, mark := range r.postmarks {
		if mark.from == id {
			p.mail.in.received = mark.received
		}
	}
	at, _ := slices.BinarySearchFunc(r.all, id, func(p *member, id ID) int { return cmp.Compare(p.id, id) })
	r.byID[id], r.all = p, slices.Insert(r.all, at, p)
	return p
}

// expire forgets the peers that have long been out of reach, and returns them.
func (r *roster) expire(now time.Duration) (forgotten []ID) {
	patience := forgetMemberAfter
	if len(r.all) >= maxKnown*3/4 {
		patience = time.Second // Somebody is making peers up.
	}
	r.all = slices.DeleteFunc(r.all, func(p *member) bool {
		if p.reachable || p.link != nil || p.quiet != nil || now-p.changedAt < patience {
			return false
		}
		if received := p.mail.in.received; received > 0 {
			r.postmarks = append(r.postmarks[max(0, len(r.postmarks)+1-maxKnown):], postmark{p.id, received})
		}
		delete(r.byID, p.id)
		forgotten = append(forgotten, p.id)
		return true
	})
	return forgotten
}

// linkTo returns the link to a peer that is up, or nil.
func (r *roster) linkTo(id ID) *conn {
	if p := r.byID[id]; p != nil {
		return p.link
	}
	return nil
}
