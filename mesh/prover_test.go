package mesh

import (
	"testing"
	"time"
)

// claimOf returns what a peer would send to prove itself to another, from a socket.
func claimOf(p, to *rigged, socket string) []byte {
	p.server.id = socket
	p.prover.claim(p.rig.now, &member{id: to.ID()}, to.server.id)
	return p.told[len(p.told)-1]
}

func (p *rigged) proofOf(other *rigged) proof {
	if m := p.roster.byID[other.ID()]; m != nil {
		return m.proof
	}
	return proof{}
}

func TestAClaimProvesOneRunOnItsOwnSocketToItsOwnReceiver(t *testing.T) {
	r := newRig(4)
	host, honest, alias, other := r.peers[0], r.peers[1], r.peers[2], r.peers[3]
	host.SocketData(r.now, "thief", claimOf(honest, host, "own"))
	host.SocketData(r.now, "own", claimOf(honest, other, "own"))
	if host.proofOf(honest).proved {
		t.Fatal("a claim counts from another socket, or when it was made for another peer")
	}
	host.SocketNamed(r.now, "own", "ada")
	host.SocketData(r.now, "own", claimOf(honest, host, "own"))
	if f := host.proofOf(honest); !f.proved || f.subject != "ada" {
		t.Errorf("a sound claim gave %+v", f)
	}
	host.SocketData(r.now, "own", claimOf(alias, host, "own"))
	if host.proofOf(alias).proved {
		t.Error("one socket has proved two runs")
	}
}

func TestWithNoClaimALinkIsTriedAndIsProof(t *testing.T) {
	for _, serverUp := range []bool{true, false} {
		r := newRig(3, [2]int{0, 1}, [2]int{1, 2})
		host, near, far := r.peers[0], r.peers[1], r.peers[2]
		if !serverUp {
			host.SocketClosed(r.now, ErrServerBusy, false)
		}
		start := r.now
		for host.dialler.handshakeWith("", host.roster.byID[far.ID()]) == nil && r.now-start < time.Minute {
			host.prover.demand(r.now, []ID{near.ID(), far.ID()})
			r.run(10 * ms)
		}
		if waited := r.now - start; waited > claimWait != serverUp || waited > 2*claimWait || (len(far.told) > 0) != serverUp {
			t.Errorf("server up %t: it tried a link after %v, and %d claims", serverUp, waited, len(far.told))
		}
		if !host.proofOf(near).proved || host.proofOf(far).proved {
			t.Errorf("server up %t: the neighbour has %+v, and the other %+v", serverUp, host.proofOf(near), host.proofOf(far))
		}
	}
}
