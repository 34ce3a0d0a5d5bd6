package mesh

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/wire"
)

const ms = time.Millisecond

func TestLettersArriveOnceAndInOrderWhateverTheRouteDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			out       outbox
			in        inbox
			now       time.Duration
			flying    [][]byte
			sent, got []byte
		)
		send := func() {
			for _, l := range out.take(now, 100*ms) {
				flying = append(flying, l.msg)
			}
		}
		arrive := func(msg []byte) {
			_, r := wire.Open(msg)
			if err := in.receive(r, func(body []byte) { got = append(got, body...) }); err != nil {
				t.Fatal(err)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"post": func(*rapid.T) {
				sent = append(sent, byte(len(sent)))
				out.add(now, sent[len(sent)-1:], Normal)
				send()
			},
			"arrive, perhaps again": func(t *rapid.T) {
				if len(flying) > 0 {
					arrive(rapid.SampledFrom(flying).Draw(t, "letter"))
				}
			},
			"lose all":    func(*rapid.T) { flying = nil },
			"acknowledge": func(*rapid.T) { out.acknowledge(now, in.received) },
			"wait": func(*rapid.T) {
				now += time.Second
				send()
			},
		})
		for len(out.letters) > 0 {
			now += time.Minute
			send()
			for _, msg := range flying {
				arrive(msg)
			}
			out.acknowledge(now, in.received)
		}
		if !slices.Equal(got, sent) || out.bytes != 0 || in.earlyBytes != 0 {
			t.Fatalf("sent %v and got %v, with %d and %d bytes left over", sent, got, out.bytes, in.earlyBytes)
		}
	})
}

func TestNewLettersDoNotPutOffTheResendOfALostOne(t *testing.T) {
	var out outbox
	for now := time.Duration(0); out.resends == 0; now += 50 * ms {
		if now > 600*ms {
			t.Fatal("the first letter has not been sent again")
		}
		out.add(now, []byte{1}, Normal)
		out.take(now, 100*ms)
	}
}

func TestMailGoesOnPastLettersThatWereGivenUp(t *testing.T) {
	var out outbox
	var in inbox
	out.add(0, []byte("lost"), Normal)
	out.abandon()
	out.add(0, []byte("next"), Normal)
	_, r := wire.Open(out.take(0, 0)[0].msg)
	var got string
	if err := in.receive(r, func(body []byte) { got += string(body) }); err != nil || got != "next" {
		t.Errorf("got %q, %v", got, err)
	}
}
