package confirm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
)

// transcript plays the commands in testdata, and tells what the replicas decide. Peers are numbered from 1.
//
//	join N        N more peers join, on the first one's side
//	write P V     P asks to swap the one value for V
//	elapse D      time passes
//	until-told P  time passes until P learns an outcome, and no message travels further
//	crash P...    and likewise freeze, thaw, go-alone and leave
//	split P...    those peers form a side of their own; heal joins all sides
//	show          each live peer's value and committee
//	messages      how many were sent since the last time of asking
type transcript struct {
	*sim
	lines []string
	heads map[hash]bool
	led   leadership
	told  *testPeer
}

func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata/transcripts", func(t *testing.T, path string) {
		tr := &transcript{sim: newSim(t, 1, 0), heads: map[hash]bool{}}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			tr.lines = nil
			first := d.Cmd
			for _, arg := range d.CmdArgs {
				first += " " + arg.Key
			}
			for line := range strings.Lines(first + "\n" + d.Input) {
				tr.do(t, strings.Fields(line))
			}
			return strings.Join(tr.lines, "\n")
		})
	})
}

func (tr *transcript) say(format string, args ...any) {
	tr.lines = append(tr.lines, fmt.Sprintf(format, args...))
}

func (tr *transcript) do(t *testing.T, words []string) {
	var named []*testPeer
	for _, word := range words[1:] {
		if n, err := strconv.Atoi(word); err == nil && n <= len(tr.peers) {
			named = append(named, tr.peers[n-1])
		}
	}
	switch words[0] {
	case "join":
		n, _ := strconv.Atoi(words[1])
		for range n {
			p := tr.join(len(tr.peers)+1, 0)
			p.onRollback = func() { tr.say("%d is told of a rollback", p.number) }
			p.onResult = func(r Result) {
				tr.told = p
				tr.say("%d's call %d: %v", p.number, r.Seq, r.Outcome)
			}
		}
		tr.elapse(time.Second)
	case "write":
		if _, err := named[0].Call(tr.now, named[0].swap(tr.entity(0), words[2])); err != nil {
			t.Fatal(err)
		}
	case "elapse":
		d, _ := time.ParseDuration(words[1])
		tr.elapse(d)
	case "until-told":
		for tr.told = nil; tr.told != named[0]; {
			tr.elapse(step)
		}
		tr.flying = nil
	case "heal":
		for _, p := range tr.peers {
			p.side = 0
		}
	case "show":
		for _, p := range tr.live() {
			tr.say("%d has %q, under %v", p.number, p.value(tr.entity(0)), tr.numbers(p.log.chain.head()))
		}
	case "messages":
		tr.say("%d messages", tr.sent)
		tr.sent = 0
	default:
		for _, p := range named {
			tr.doTo(t, p, words[0], named[0].number)
		}
	}
}

func (tr *transcript) doTo(t *testing.T, p *testPeer, command string, side int) {
	switch command {
	case "crash":
		p.crashed = true
	case "freeze", "thaw":
		p.frozen = command == "freeze"
	case "split":
		p.side = side
	case "go-alone":
		p.GoAlone(tr.now)
	case "leave":
		for !p.Leave(tr.now) {
			tr.elapse(step)
		}
		p.crashed, p.left = true, true
	default:
		t.Fatalf("unknown command %q", command)
	}
}

func (tr *transcript) elapse(d time.Duration) {
	for range d / step {
		told := len(tr.lines)
		tr.run(step)
		outcomes := slices.Clone(tr.lines[told:])
		tr.lines = tr.lines[:told]
		for _, p := range tr.live() {
			if p.Begun() && !tr.heads[p.log.head()] {
				tr.heads[p.log.head()] = true
				tr.announce(p.log.chain.head())
			}
			if v := p.voter; v != nil && v.leads() && v.term > firstTerm+1 && tr.led != (leadership{p.log.head(), p.id, v.term}) && v.followed(tr.now) {
				tr.led = leadership{p.log.head(), p.id, v.term}
				tr.say("%d is elected", p.number)
			}
		}
		tr.lines = append(tr.lines, outcomes...)
	}
}

func (tr *transcript) announce(c *committee) {
	switch {
	case c.Fork != nil:
		tr.say("%d goes on alone with %v", tr.byID[c.Fork.Founder].number, tr.numbers(c))
	case c.Previous == hash{}:
		tr.say("%v begin a log", tr.numbers(c))
	default:
		tr.say("the log is handed to %v, signed by %d", tr.numbers(c), len(c.Endorsements))
	}
}

func (tr *transcript) numbers(c *committee) (numbers []int) {
	for _, id := range c.ids {
		numbers = append(numbers, tr.byID[id].number)
	}
	slices.Sort(numbers)
	return numbers
}
