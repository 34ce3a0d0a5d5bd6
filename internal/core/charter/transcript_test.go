package charter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/dunlin/dunlin/lww"
)

// TestTranscripts plays the files in testdata. Members are numbered from 1, in order of arrival, and "2:5"
// is the fifth transaction in 2's log. After a change, "go test -rewrite" writes what happens now.
//
//	room N [limit=L] [screens]   a settled room of N. 1 hosts, and holds the only entity
//	start [part=P] [key=K] [unproved] [save=K]   a newcomer. Alone in its part it founds a room, from K's save if given
//	grant A B                    A hands the entity to B. The grant is then in flight
//	crash A...                   what they had sent is still in flight
//	split A... / heal            cuts those off from the rest / ends every cut
//	elapse D                     time passes, and nothing arrives
//	deliver FROM TO              what one has sent the other arrives
//	gossip FROM TO               one gets all of the other's logs
//	run D                        time passes, and everything arrives
//	usurp A                      A opens a term that is not its to open
//	close / kick A / refuse A / admit A    the host's orders
//	holder                       who may write the entity
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var r *room
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "room" {
				cfg := Config{Screens: d.HasArg("screens")}
				d.MaybeScanArgs(t, "limit", &cfg.Limit)
				r = newRoom(numbers(d)[0], cfg)
				return describe(r.member(1).Charter())
			}
			var out strings.Builder
			r.say = func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
			r.play(t, d)
			return out.String()
		})
	})
}

func numbers(d *datadriven.TestData) (list []int) {
	for _, arg := range d.CmdArgs {
		if n, err := strconv.Atoi(arg.Key); err == nil {
			list = append(list, n)
		}
	}
	return list
}

func (r *room) play(t *testing.T, d *datadriven.TestData) {
	var who []*member
	for _, n := range numbers(d) {
		who = append(who, r.member(ID(n)))
	}
	host := r.members[max(0, slices.IndexFunc(r.members, func(m *member) bool { return m.part >= 0 && m.Hosting() }))]
	var err error
	switch d.Cmd {
	case "start":
		r.playStart(t, d)
	case "grant":
		who[0].grant(who[1].id)
	case "crash", "split":
		for _, m := range who {
			m.part = map[string]int{"crash": -1, "split": int(who[0].id)}[d.Cmd]
		}
		r.reroute()
	case "heal":
		for _, m := range r.members {
			m.part = min(m.part, 0)
		}
		r.reroute()
	case "elapse", "run":
		var length time.Duration
		length, err = time.ParseDuration(d.CmdArgs[0].Key)
		r.elapse(length, interval, d.Cmd == "run")
	case "deliver":
		between := func(msg message) bool { return msg.from == who[0].id && msg.to == who[1].id }
		for i := slices.IndexFunc(r.flying, between); i >= 0; i = slices.IndexFunc(r.flying, between) {
			r.deliver(i)
		}
	case "gossip":
		who[1].gossip(who[0])
	case "usurp":
		who[0].commit(lww.Epoch{Term: who[0].NextTerm()}, who[0].id, lww.Stamp{})
		who[0].OpenTerm(r.now)
		who[0].step()
	case "close":
		err = host.Close(r.now, true)
	case "kick":
		err = host.Kick(r.now, who[0].id, true)
	case "refuse":
		err = host.Refuse(r.now, who[0].id, "wrong password")
	case "admit":
		for _, a := range host.TakeApplicants() {
			r.tell("%d has applied", a.ID)
		}
		host.Admit(who[0].id)
	case "holder":
		r.tell("%v", r.holders())
	default:
		t.Fatalf("%s: unknown command %q", d.Pos, d.Cmd)
	}
	if err != nil {
		t.Fatalf("%s: %v", d.Pos, err)
	}
}

func (r *room) playStart(t *testing.T, d *datadriven.TestData) {
	var part, key, saver int
	d.MaybeScanArgs(t, "part", &part)
	d.MaybeScanArgs(t, "key", &key)
	var origin Origin
	if d.MaybeScanArgs(t, "save", &saver) {
		saved := r.member(ID(saver)).Charter()
		origin = Origin{World: saved.World, Generation: saved.Generation}
	}
	r.start(part, Config{Player: lww.Player(key)}, origin, d.HasArg("unproved"))
}

func (r *room) holders() (ids []ID) {
	for _, m := range r.members {
		if m.holds() {
			ids = append(ids, m.id)
		}
	}
	return ids
}
