package confirm

import (
	"maps"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	partSize = 128 << 10
	// maxImage leaves room beside a full ledger for its receipts, its sessions and the chain.
	maxImage = 3 * ledger.MaxSize
	// A part that has not come is asked for again, and after as many tries the download is given up.
	partTimeout = 4 * time.Second
	partTries   = 5
	// An image that nobody has read for this long is dropped.
	imageLife = partTries * partTimeout
	// serveRate bounds the bytes a second that one peer may ask for. Each answer counts as at least minAnswer.
	serveRate = 8 << 20
	minAnswer = 256 << 10
)

// partRequest asks for the bytes of an image from an offset. With no image named, it asks for the start of a current one.
type partRequest struct {
	_      struct{} `cbor:",toarray"`
	Image  uint64
	Offset uint32
}

// part is a piece of an encoded [image].
type part struct {
	_            struct{} `cbor:",toarray"`
	Image        uint64
	Offset, Size uint32
	Data         []byte
}

// upload serves the whole log to those who cannot catch up entry by entry. All of them share one image.
type upload struct {
	// serial numbers the images.
	serial uint64
	data   []byte
	// head and index say what the image has.
	head     hash
	index    uint64
	servedAt time.Duration
	// paidAt is when each peer will have paid for its answers.
	paidAt map[mesh.ID]time.Duration
}

func (u *upload) allows(now time.Duration, id mesh.ID) bool { return u.paidAt[id] <= now+time.Second }

func (u *upload) charge(now time.Duration, id mesh.ID, bytes int) {
	if u.paidAt == nil {
		u.paidAt = map[mesh.ID]time.Duration{}
	}
	u.paidAt[id] = max(u.paidAt[id], now) + time.Duration(max(bytes, minAnswer))*time.Second/serveRate
}

func (u *upload) tend(now time.Duration) {
	maps.DeleteFunc(u.paidAt, func(_ mesh.ID, at time.Duration) bool { return at < now })
	if now-u.servedAt > imageLife {
		u.data = nil
	}
}

// serve returns a part of the image. One that takes several parts is kept while its readers can
// fetch the entries that have followed it, or each newcomer would make the others start again.
func (u *upload) serve(now time.Duration, l *log, q partRequest) part {
	if q.Image != u.serial || int(q.Offset) >= len(u.data) {
		q.Offset = 0
		_, usable := l.after(u.head, u.index)
		if !usable || u.head != l.head() || u.data == nil || len(u.data) <= partSize && u.index != l.at.Index {
			u.serial++
			u.data, u.head, u.index = l.encode(), l.head(), l.at.Index
		}
	}
	u.servedAt = now
	rest := u.data[q.Offset:]
	return part{Image: u.serial, Offset: q.Offset, Size: uint32(len(u.data)), Data: rest[:min(len(rest), partSize)]}
}

func (r *Replica) onPartRequest(now time.Duration, from mesh.ID, q partRequest) error {
	if r.Begun() && r.upload.allows(now, from) {
		p := r.upload.serve(now, r.log, q)
		r.upload.charge(now, from, len(p.Data))
		r.send(now, from, encode(wire.LedgerPart, p))
	}
	return nil
}

// download is a log on its way from another peer, to take the place of this one's.
type download struct {
	from mesh.ID
	// head is the committee that was offered, and at is where this peer's own log stood then.
	head hash
	at   position

	image   uint64
	data    []byte
	askedAt time.Duration
	tries   int
}

// add takes the next part, and reports whether it was that.
func (d *download) add(p part) bool {
	if p.Offset == 0 && p.Image != d.image {
		d.image, d.data = p.Image, nil
	}
	if p.Image != d.image || int(p.Offset) != len(d.data) {
		return false
	}
	d.data, d.tries = append(d.data, p.Data...), 0
	return true
}

func (r *Replica) askForPart(now time.Duration) {
	d := r.download
	d.askedAt = now
	d.tries++
	r.send(now, d.from, encode(wire.LedgerFetch, partRequest{Image: d.image, Offset: uint32(len(d.data))}))
}

func (r *Replica) tendDownload(now time.Duration) {
	switch d := r.download; {
	case d == nil:
	case !r.room.Reachable(d.from) || d.tries > partTries:
		r.download = nil
	case now-d.askedAt >= partTimeout:
		r.askForPart(now)
	}
}

func (r *Replica) onPart(now time.Duration, from mesh.ID, p part) error {
	end := uint64(p.Offset) + uint64(len(p.Data))
	if p.Size > maxImage || end > uint64(p.Size) || end < uint64(p.Size) && len(p.Data) != partSize {
		return wire.ErrMalformed
	}
	d := r.download
	if d == nil || d.from != from || !d.add(p) {
		return nil
	}
	if end < uint64(p.Size) {
		r.askForPart(now)
		return nil
	}
	r.download = nil
	l, err := decodeLog(d.data, r.cfg.Valid)
	if err == nil && r.stillYields(d, l) {
		r.adopt(now, l)
	}
	return err
}
