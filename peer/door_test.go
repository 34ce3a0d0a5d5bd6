package peer_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestAClosedRoomTakesBackItsOwnAndNobodyElse(t *testing.T) {
	r, host, b, c := trio(t, peer.Config{})
	fails(t, "closing by a member", b.SetClosed(true), peer.ErrDenied)
	must(t, host.SetClosed(true))
	fails(t, "a newcomer", r.refusal(peer.Config{}), peer.ErrRoomClosed)

	c.machine.Crash()
	r.Run(8 * time.Second)
	equal(t, "away", b.Away(), []peer.Member{{Domain: c.Domain(), Player: c.Player()}})
	c.machine.Restart()
	host.machine.Leave()
	r.Settle()
	equal(t, "away and closed", []any{len(b.Away()), b.RoomClosed()}, []any{0, true})
	fails(t, "a newcomer under the next host", r.refusal(peer.Config{}), peer.ErrRoomClosed)
	must(t, b.SetClosed(false))
	r.join(peer.Config{})
}

func TestTheHostsGameAdmitsOrRefusesANewcomer(t *testing.T) {
	r := newRoom(t, steady)
	var asked []string
	config := func(name, password string) peer.Config {
		return peer.Config{Name: name, Meta: map[string]string{"password": password}, Admit: func(m peer.Member) error {
			asked = append(asked, m.Name)
			if m.Meta["password"] != "mellon" {
				return errors.New("speak, friend")
			}
			return nil
		}}
	}
	host, friend := r.join(config("host", "")), r.join(config("friend", "mellon"))
	err := r.refusal(config("orc", "grr"))
	fails(t, "the refused", err, peer.ErrRefused)
	if err != nil && !strings.HasSuffix(err.Error(), "speak, friend") {
		t.Errorf("%q does not end in the reason", err)
	}
	equal(t, "joined", host.saw(peer.Joined), []peer.Event{friend.joined()})
	friend.machine.Restart()
	host.machine.Leave()
	r.Settle()
	fails(t, "under the next host", r.refusal(config("troll", "")), peer.ErrRefused)
	equal(t, "asked", asked, []string{"friend", "orc", "troll"})
}

func TestABanByPlayerIDHoldsWhetherOrNotThePlayerIsHere(t *testing.T) {
	r := newRoom(t, steady)
	host, troll := r.join(peer.Config{}), r.join(peer.Config{Key: key(1)})
	stranger := offline(t, peer.Config{Key: key(2)}).Player()
	fails(t, "by a member", troll.Ban(stranger, true), peer.ErrDenied)
	must(t, host.Ban(troll.Player(), true), host.Ban(stranger, true))
	r.soon(func() bool { return troll.machine.Err() != nil })
	equal(t, "banned", host.Banned(), []peer.Member{{Domain: peer.Nobody, Player: troll.Player()}, {Domain: peer.Nobody, Player: stranger}})
	fails(t, "one who had never come", r.refusal(peer.Config{Key: key(2)}), peer.ErrKicked)
	must(t, host.Ban(troll.Player(), false))
	equal(t, "its id when it is let back", r.join(peer.Config{Key: key(1)}).Player(), troll.Player())
}
