package observe

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// shortestRate is the least time over which a peer's upload counts for the maximum.
const shortestRate = time.Second

// subjectUpload is a byte counter at the first and the last sample after the warm-up.
type subjectUpload struct {
	started     bool
	first, last uint64
	from, to    time.Duration
	// charted is the counter at the history's last point.
	charted uint64
	// final is the counter when the process ended.
	final uint64
}

type upload struct {
	bytes, packets uint64
	time           time.Duration // summed over peers
	most           report.Measure
	payload        map[string]*uint64
}

// BytesSent is all that the subject has sent, headers and signaling included.
func (s *Subject) BytesSent() uint64 {
	if s.ended {
		return s.sent.final
	}
	return s.process.BytesSent()
}

func (u *upload) count(part node.Part) {
	total := u.payload[part.Kind]
	if total == nil {
		total = new(uint64)
		u.payload[part.Kind] = total
	}
	*total += uint64(part.Size)
}

func (o *Observer) sampleUpload(now time.Duration) {
	if !o.measuring(now) {
		return
	}
	for _, s := range o.subjects {
		u := &s.sent
		if u.last, u.to = s.BytesSent(), now; !u.started {
			u.started, u.first, u.from = true, u.last, now
		}
	}
}

func (u *upload) retire(s *Subject) {
	bytes, elapsed := s.sent.last-s.sent.first, s.sent.to-s.sent.from
	u.bytes, u.time = u.bytes+bytes, u.time+elapsed
	if rate := report.Ratio(float64(bytes), elapsed.Seconds(), 0); elapsed >= shortestRate && rate.Value >= u.most.Value {
		u.most = rate
	}
}

func (o *Observer) reportUpload() {
	u, r := &o.upload, &o.report
	for _, s := range o.subjects {
		u.retire(s)
	}
	r.Upload.Mean, r.Upload.Max = report.Ratio(float64(u.bytes), u.time.Seconds(), 0), u.most
	if u.most.Value < r.Upload.Mean.Value {
		r.Upload.Max = r.Upload.Mean
	}
	r.PacketsPerS = report.Ratio(float64(u.packets), u.time.Seconds(), 1)
	r.PayloadPerS = map[string]float64{}
	for kind, total := range u.payload {
		r.PayloadPerS[kind] = report.Ratio(float64(*total), u.time.Seconds(), 1).Value
	}
}
