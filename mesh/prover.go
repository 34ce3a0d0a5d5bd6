package mesh

import (
	"encoding/base64"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	// claimWait is how long a claim is awaited before it is asked for again, and a link is tried instead.
	claimWait = time.Second
	// maxProving bounds the links being opened for proof, and maxProofAsks the claims asked for at one time.
	maxProving   = 3
	maxProofAsks = 32
)

// proof is what shows that a peer is more than a line in another's advert.
type proof struct {
	// linked means that it has had a link to this peer.
	proved, linked bool
	subject        string
	// asks counts the times that its claim was asked for, the last at askedAt.
	asks    int
	askedAt time.Duration
	// claimedAt is when this peer last sent it a claim.
	claimedAt time.Duration
}

// prover finds out which peers are real. One member can advertise any number of
// made-up peers, so only those count that have a link or a socket of their own.
type prover struct {
	keys     *keyring
	roster   *roster
	standing *standing
	server   *server
	courier  *courier
	dialler  *dialler
	// proved is told of each peer whose proof is new.
	proved func(now time.Duration, p *member)

	// claimed is the last claim that this peer sent unasked.
	claimed struct {
		host     ID
		from, to string
	}
}

// claimText is what a claim signs. It names the socket that sends it, so no other
// socket can repeat it; and its receiver, which so cannot use it as its own.
func claimText(who *Identity, socket string, to ID) wire.Writer {
	return wire.Start(wire.Claim).Raw(who[:]).Text(socket).Uint64(uint64(to))
}

func (v *prover) claim(now time.Duration, to *member, socket string) {
	signed := v.keys.sign(claimText(&v.keys.identity, v.server.id, to.id))
	text := slices.Concat(v.keys.identity[:], signed[len(Unsigned(signed)):])
	v.server.tell(socket, step{Kind: claim, Text: base64.StdEncoding.EncodeToString(text)})
	to.proof.claimedAt = now
}

// onClaim takes in a claim from a socket. One socket proves one run.
func (v *prover) onClaim(now time.Duration, from *socket, text string) {
	raw, err := base64.StdEncoding.DecodeString(text)
	r := wire.NewReader(raw)
	who, signature := readIdentity(&r), r.Rest()
	if err != nil || r.Err() != nil || !v.free(from, who.ID()) ||
		!v.keys.verify(&who, claimText(&who, from.id, v.roster.self.id).Raw(signature)) {
		return
	}
	if p := v.roster.add(now, who); p != nil && p != v.roster.self {
		from.run = p.id
		v.prove(now, p, from.subject)
	}
}

// free reports whether a socket has proved no run but this one.
func (v *prover) free(s *socket, run ID) bool { return s.run == 0 || s.run == run }

// linked takes in a link that is up, and the socket through which it was signalled, or nil.
func (v *prover) linked(now time.Duration, p *member, through *socket) {
	p.proof.linked = true
	switch {
	case through != nil && v.free(through, p.id):
		through.run = p.id
		v.prove(now, p, through.subject)
	case p.proof.asks > 1 || !v.canClaim(p):
		v.prove(now, p, "")
	}
}

// canClaim reports whether p's claim can come through the server. That is worth
// a short wait even from a neighbour, since the host's game is told the subject.
func (v *prover) canClaim(p *member) bool { return v.server.id != "" && p.advert.socket != "" }

func (v *prover) prove(now time.Duration, p *member, subject string) {
	if !p.proof.proved || p.proof.subject == "" && subject != "" {
		p.proof.proved, p.proof.subject = true, subject
		v.proved(now, p)
	}
}

// introduce sends a newcomer's claim to the host unasked, so that it is there before the newcomer has the world.
func (v *prover) introduce(now time.Duration) {
	host := v.roster.byID[v.standing.acting]
	if !v.standing.arriving(v.roster.self) || host == nil || host == v.roster.self || !v.canClaim(host) {
		return
	}
	if last := &v.claimed; last.host != host.id || last.from != v.server.id || last.to != host.advert.socket {
		last.host, last.from, last.to = host.id, v.server.id, host.advert.socket
		v.claim(now, host, host.advert.socket)
	}
}

// demand seeks the proof of these peers: a claim if the server can carry one, and failing that a link.
func (v *prover) demand(now time.Duration, ids []ID) {
	asks, proving := 0, v.dialler.links.count(func(c *conn) bool { return c.opening() && c.peer != nil && !c.role.backbone && !c.peer.proof.proved })
	var toLink *member
	for _, id := range ids {
		p := v.roster.byID[id]
		if p == nil || v.canClaim(p) && !p.advert.Returning && p.advert.WantsSeat == 0 && now-p.changedAt < claimWait {
			continue // A newcomer sends its claim unasked.
		}
		f := &p.proof
		if v.canClaim(p) && asks < maxProofAsks && (f.asks == 0 || now-f.askedAt >= (claimWait+p.roundTrip())<<min(f.asks-1, 4)) {
			v.courier.send(now, p, wire.Start(wire.ClaimAsk).Text(v.server.id), control)
			f.askedAt = now
			f.asks++
			asks++
		}
		switch {
		case v.canClaim(p) && f.asks <= 1:
		case f.linked:
			v.prove(now, p, "")
		case v.dialler.dialable(now, p) && (toLink == nil || p.dialling.failures < toLink.dialling.failures):
			toLink = p
		}
	}
	if toLink != nil && proving < maxProving && v.dialler.makeRoom(now, forVitalSpare) {
		v.dialler.offer(now, "", toLink, false)
	}
}

func (v *prover) onAsk(now time.Duration, from *member, r wire.Reader) error {
	socket := string(r.Bytes(maxSocketID))
	if r.End() == nil && v.server.id != "" && (from.proof.claimedAt == 0 || now-from.proof.claimedAt >= claimWait/2) {
		v.claim(now, from, socket)
	}
	return r.Err()
}
