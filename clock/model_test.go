package clock

import (
	"container/heap"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const (
	ms       = time.Millisecond
	testRoom = 0xfeedface12345678
)

// model is a room of clocks on a lossy network, in virtual time.
type model struct {
	t      *testing.T
	rng    *rand.Rand
	now    time.Duration
	events events
	peers  []*modelPeer
	delay  map[[2]int]time.Duration
	jitter time.Duration
	bias   time.Duration // added to the time in every probe
}

type modelPeer struct {
	*Sync
	id      int
	offset  time.Duration
	ppm     time.Duration
	links   []int
	paused  bool
	lie     func(honest time.Duration) time.Duration
	last    time.Duration
	wasUp   bool
	rewinds int
}

type event struct {
	at time.Duration
	do func()
}

type events []event

func (e events) Len() int           { return len(e) }
func (e events) Less(i, j int) bool { return e[i].at < e[j].at }
func (e events) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)        { *e = append(*e, x.(event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

func newModel(t *testing.T, seed uint64, peers int) *model {
	m := &model{t: t, rng: rand.New(rand.NewPCG(seed, 1)), delay: map[[2]int]time.Duration{}, jitter: 10 * ms}
	for id := range peers {
		m.peers = append(m.peers, &modelPeer{
			Sync: NewSync(), id: id, offset: m.between(-10*time.Second, 10*time.Second), ppm: m.between(-100, 100),
		})
		m.peers[id].Join(testRoom)
	}
	m.peers[0].Found(m.local(m.peers[0]), testRoom, 0)
	return m
}

func (m *model) between(lo, hi time.Duration) time.Duration {
	return lo + time.Duration(m.rng.Int64N(int64(hi-lo)+1))
}

func (m *model) local(p *modelPeer) time.Duration { return m.now + p.offset + share(m.now, p.ppm, 1e6) }
func (m *model) time(id int) time.Duration        { return m.peers[id].Now(m.local(m.peers[id])) }
func (m *model) at(at time.Duration, do func())   { heap.Push(&m.events, event{at, do}) }

func (m *model) run(span time.Duration) {
	end := m.now + span
	for len(m.events) > 0 && m.events[0].at <= end {
		e := heap.Pop(&m.events).(event)
		m.now = max(m.now, e.at)
		e.do()
	}
	m.now = end
}

// weave links the peers from lo up to hi in a random graph of degree about six.
// They arrive in order over two seconds, each with a link to an earlier one.
func (m *model) weave(lo, hi int) {
	n := hi - lo
	degree := make([]int, n)
	seen := map[[2]int]bool{}
	add := func(a, b int) {
		a, b = min(a, b), max(a, b)
		if a == b || degree[a] >= 6 || degree[b] >= 6 || seen[[2]int{a, b}] {
			return
		}
		seen[[2]int{a, b}] = true
		degree[a]++
		degree[b]++
		m.at(m.now+2*time.Second*time.Duration(b)/time.Duration(n)+m.between(0, 100*ms), func() { m.link(lo+a, lo+b) })
	}
	for b := 1; b < n; b++ {
		for degree[b] == 0 {
			add(m.rng.IntN(b), b)
		}
	}
	for range 50 * n {
		add(m.rng.IntN(n), m.rng.IntN(n))
	}
}

func (m *model) link(a, b int) { m.linkWith(a, b, m.between(10*ms, 60*ms)) }

func (m *model) linkWith(a, b int, delay time.Duration) {
	for _, end := range [][2]int{{a, b}, {b, a}} {
		m.delay[end] = delay
		m.peers[end[0]].links = append(m.peers[end[0]].links, end[1])
		m.at(m.now, func() { m.probe(m.peers[end[0]], m.peers[end[1]]) })
	}
}

func (m *model) cut(a, b int) {
	for _, end := range [][2]int{{a, b}, {b, a}} {
		p := m.peers[end[0]]
		p.links = slices.DeleteFunc(p.links, func(id int) bool { return id == end[1] })
		p.Drop(Source(end[1]))
	}
}

func (m *model) probe(from, to *modelPeer) {
	if !slices.Contains(from.links, to.id) {
		return
	}
	if from.paused {
		m.at(m.now+calmInterval, func() { m.probe(from, to) })
		return
	}
	p, err := parseProbe(from.AppendProbe(nil, m.local(from), Source(to.id)))
	if err != nil {
		m.t.Fatal(err)
	}
	p.time += m.bias
	if from.lie != nil {
		p.time = from.lie(p.time)
	}
	if m.rng.IntN(100) >= 2 {
		m.at(m.now+m.delay[[2]int{from.id, to.id}]+m.between(0, m.jitter), func() { m.deliver(from, to, p) })
	}
	m.at(m.now+from.Due(Source(to.id))-m.local(from), func() { m.probe(from, to) })
}

func (m *model) deliver(from, to *modelPeer, p probe) {
	if to.paused || !slices.Contains(to.links, from.id) {
		return
	}
	if err := to.Observe(m.local(to), Source(from.id), p.append(nil)); err != nil {
		m.t.Fatal(err)
	}
	now := m.time(to.id)
	if to.wasUp && now < to.last {
		to.rewinds++
	}
	to.last, to.wasUp = now, to.Ready()
}

// pause stops a process and its monotonic clock, as if for span. Only the first
// five seconds are played out; the rest is added to every other clock.
func (m *model) pause(id int, span time.Duration) {
	p, played := m.peers[id], min(span, 5*time.Second)
	p.paused = true
	m.run(played)
	p.paused = false
	p.offset -= played
	for _, other := range m.peers {
		for rest := span - played; other != p && rest > 0; rest -= time.Second {
			other.offset += time.Second
			m.time(other.id)
		}
	}
}

func (m *model) honest() (ids []int) {
	for _, p := range m.peers {
		if p.lie == nil {
			ids = append(ids, p.id)
		}
	}
	return ids
}

// measure runs for span, and returns the 99th percentile of the spread among
// honest peers and the error of their mean rate in parts per million.
func (m *model) measure(span time.Duration) (spread time.Duration, ppm int64) {
	ids := m.honest()
	read := func() (mean, spread time.Duration) {
		times := make([]time.Duration, len(ids))
		for i, id := range ids {
			if !m.peers[id].Ready() {
				m.t.Fatalf("peer %d is not ready at %v", id, m.now)
			}
			times[i] = m.time(id)
			mean += times[i] / time.Duration(len(ids))
		}
		return mean, slices.Max(times) - slices.Min(times)
	}
	first, _ := read()
	last := first
	var spreads []time.Duration
	for range span / (50 * ms) {
		m.run(50 * ms)
		last, spread = read()
		spreads = append(spreads, spread)
	}
	slices.Sort(spreads)
	return spreads[len(spreads)*99/100], int64((last - first - span) * 1e6 / span)
}

func (m *model) neverRewound() {
	m.t.Helper()
	for _, p := range m.peers {
		if p.rewinds > 0 {
			m.t.Errorf("peer %d went back %d times", p.id, p.rewinds)
		}
	}
}
