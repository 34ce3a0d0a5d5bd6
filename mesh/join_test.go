package mesh

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestWhenANewcomerFoundsARoom(t *testing.T) {
	public := candidates{public: true}
	for _, c := range []struct {
		name   string
		view   joinView
		failed *handshake
		founds bool
	}{
		{"nobody has spoken", joinView{stage: linking, online: true}, nil, true},
		{"it has no socket", joinView{stage: seekingHost}, nil, false},
		{"another has spoken", joinView{stage: linking, online: true, occupied: true}, nil, false},
		{"it cannot link with a lone founder", joinView{stage: linking, occupied: true, first: true, largestRoom: 1}, &handshake{ours: public, theirs: public}, false},
		{"which has no public address", joinView{stage: linking, occupied: true, first: true, largestRoom: 1}, &handshake{ours: public}, true},
		{"but can with another newcomer", joinView{stage: seekingHost, occupied: true, first: true, largestRoom: 1}, &handshake{}, true},
		{"whose id is lower", joinView{stage: seekingHost, occupied: true, largestRoom: 1}, &handshake{}, false},
		{"others can link with the founder", joinView{stage: seekingHost, occupied: true, first: true, largestRoom: 2}, &handshake{}, false},
	} {
		j := joining{timeout: time.Minute, foundAt: time.Second, failed: c.failed}
		if founds, err := j.decide(time.Second, c.view); founds != c.founds || err != nil {
			t.Errorf("%s: founds is %t, with error %v", c.name, founds, err)
		}
	}
}

func TestAJoinTimesOutOnlyOnceItStopsMoving(t *testing.T) {
	j, v := joining{timeout: 20 * time.Second}, joinView{stage: downloading}
	for now := time.Duration(0); now <= 2*time.Minute; now += time.Second {
		j.progressed(min(now, 100*time.Second))
		if _, err := j.decide(now, v); (err != nil) != (now == 2*time.Minute) {
			t.Fatalf("at %v: %v", now, err)
		}
	}
}

func TestAFailedJoinNamesItsStepAndTheWayOut(t *testing.T) {
	public, relayed := candidates{public: true}, candidates{relay: true}
	for _, c := range []struct {
		view   joinView
		failed *handshake
		is     error
		says   string
	}{
		{joinView{}, nil, ErrServerUnreachable, "check the URL"},
		{joinView{dialFailure: ErrServerBusy}, nil, ErrServerBusy, "tried for 1s"},
		{joinView{stage: linking}, &handshake{theirs: public}, ErrJoinTimeout, "this peer found no public address"},
		{joinView{stage: linking}, &handshake{ours: public}, ErrJoinTimeout, "the other peer found no public address"},
		{joinView{stage: linking}, &handshake{ours: public, theirs: public}, ErrJoinTimeout, "need a TURN server"},
		{joinView{stage: linking}, &handshake{ours: relayed, theirs: public}, ErrJoinTimeout, "even through TURN"},
		{joinView{stage: downloading}, nil, ErrJoinTimeout, "download of the world"},
		{joinView{stage: awaitingSeat}, nil, ErrJoinTimeout, "did not admit"},
	} {
		j := joining{timeout: time.Second, failed: c.failed}
		if err := j.explain(c.view); !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q is not %q, or does not say %q", err, c.is, c.says)
		}
	}
}
