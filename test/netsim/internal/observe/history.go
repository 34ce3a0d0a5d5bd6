package observe

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/report"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

// These keep a page to a few megabytes, whatever the run.
const (
	chartPoints   = 120
	replayFrames  = 300
	replayNumbers = 600_000
	replayNPCs    = 400
	chartedNPCs   = 60
	maxTenures    = 300 // for each NPC
	tenureGap     = 500 * time.Millisecond
)

// history keeps the run over time. Its methods do nothing on nil.
type history struct {
	report.History
	pointEvery, frameEvery time.Duration
	pointAt, frameAt       time.Duration
	latencies, spreads     report.Histogram
	cut                    [][2]int // the links that the faults in force have cut
}

func newHistory(s *scenario.Scenario) *history {
	const numbersForAPeer, numbersForAnNPC = 28, 3
	frames := min(replayFrames, replayNumbers/(1+s.Peers*numbersForAPeer+min(s.World.NPCs, replayNPCs)*numbersForAnNPC))
	return &history{
		History: report.History{
			WarmupS: s.Warmup.Seconds(), Size: s.World.Size, Radius: s.World.InterestRadius, NPCs: s.World.NPCs,
			Marks: []report.Mark{}, Points: []report.Point{}, Frames: []report.Frame{},
			Tenures: make([][]report.Tenure, min(s.World.NPCs, chartedNPCs)),
		},
		pointEvery: max(s.Duration/chartPoints, 500*time.Millisecond),
		frameEvery: max(s.Duration/time.Duration(frames), 100*time.Millisecond),
	}
}

func seconds(d time.Duration) float64 { return report.Round(d.Seconds(), 2) }

func (h *history) mark(now time.Duration, what string) {
	if h != nil {
		h.Marks = append(h.Marks, report.Mark{At: seconds(now), What: what})
	}
}

func (h *history) latency(d time.Duration) {
	if h != nil {
		h.latencies.Add(d)
	}
}

func (h *history) spread(d time.Duration) {
	if h != nil {
		h.spreads.Add(d)
	}
}

func (h *history) wrote(tag Tag, peer int, now time.Duration) {
	if h == nil || int(tag) >= len(h.Tenures) {
		return
	}
	tenures := h.Tenures[tag]
	for i := len(tenures) - 1; i >= max(len(tenures)-8, 0); i-- {
		if t := &tenures[i]; t.Peer == peer && t.To >= (now-tenureGap).Seconds() {
			t.To = seconds(now)
			return
		}
	}
	if len(tenures) < maxTenures {
		h.Tenures[tag] = append(tenures, report.Tenure{Peer: peer, From: seconds(now), To: seconds(now)})
	}
}

func (o *Observer) sampleHistory(now time.Duration) {
	h := o.history
	if h == nil {
		return
	}
	if now-h.pointAt >= h.pointEvery {
		h.Points = append(h.Points, o.point(now))
		h.pointAt, h.latencies, h.spreads = now, report.Histogram{}, report.Histogram{}
	}
	if now-h.frameAt >= h.frameEvery {
		h.Frames, h.frameAt = append(h.Frames, o.frame(now)), now
	}
}

func (o *Observer) point(now time.Duration) report.Point {
	h := o.history
	p := report.Point{At: seconds(now)}
	if d := h.latencies.Distribution(); d.Samples > 0 {
		p.LatencyP50, p.LatencyP99 = &d.P50, &d.P99
	}
	if d := h.spreads.Distribution(); d.Samples > 0 {
		p.SpreadP50, p.SpreadMax = &d.P50, &d.Max
	}
	var sum, most float64
	for _, s := range o.subjects {
		sent := s.BytesSent()
		rate := float64(sent-s.sent.charted) / (now - h.pointAt).Seconds() / 1000
		s.sent.charted, sum, most = sent, sum+rate, max(most, rate)
	}
	if len(o.subjects) > 0 {
		p.UploadMean, p.UploadMax = new(report.Round(sum/float64(len(o.subjects)), 1)), new(report.Round(most, 1))
	}
	return p
}

func (o *Observer) frame(now time.Duration) report.Frame {
	f := report.Frame{At: seconds(now), Peers: [][5]int{}, NPCs: [][3]int{}, Links: [][3]int{}}
	scale := func(v float64) int { return int(v / o.Scenario.World.Size * 1000) }
	flag := map[bool]int{true: 1}
	for _, s := range o.members {
		if s.avatar != nil {
			f.Peers = append(f.Peers, [5]int{s.number, scale(s.avatar.X), scale(s.avatar.Y), flag[!s.playing()], o.Network.Side(s.number)})
		}
	}
	npcs := o.npcs()
	for _, b := range npcs[:min(len(npcs), replayNPCs)] {
		for _, br := range b.lineage.branches {
			if b.wroteAt-br.at < tenureGap {
				f.NPCs = append(f.NPCs, [3]int{br.writer.number, scale(br.state.X), scale(br.state.Y)})
			}
		}
	}
	// A link that a fault has cut stays on the map until the fault ends, though the peers soon close it.
	h, cut := o.history, func(pair [2]int) bool {
		return !o.Network.Carries(pair[0], pair[1]) || !o.Network.Carries(pair[1], pair[0])
	}
	h.cut = slices.DeleteFunc(h.cut, func(pair [2]int) bool { return !cut(pair) })
	for _, e := range o.links.open {
		switch pair := [2]int{e.subject.number, e.other.subject.number}; {
		case !cut(pair):
			f.Links = append(f.Links, [3]int{pair[0], pair[1], 0})
		case !slices.Contains(h.cut, pair):
			h.cut = append(h.cut, pair)
		}
	}
	for _, pair := range h.cut {
		f.Links = append(f.Links, [3]int{pair[0], pair[1], 1})
	}
	return f
}
