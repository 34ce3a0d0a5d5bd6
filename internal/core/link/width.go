package link

import "time"

const (
	// narrowMTU is the largest packet on a path that drops larger ones. It holds a fragment and a rider.
	narrowMTU = 608
	// A path counts as narrow once this many large packets in a row were lost while later ones arrived.
	narrowAfter = 4
	// widenEvery is how often one packet on a narrow path may be large, to see whether it still is.
	widenEvery = 2 * time.Second
)

// width finds a path that drops large packets without a word, as some tunnels do.
type width struct {
	// lost counts the large packets lost since one arrived that was at least as large as the smallest of them.
	lost, smallest int
	tryAt          time.Duration
}

func (w *width) narrow() bool { return w.lost >= narrowAfter }

// limit returns the largest packet to send now.
func (w *width) limit(now time.Duration) int {
	if w.narrow() && now < w.tryAt {
		return narrowMTU
	}
	return MTU
}

func (w *width) sent(now time.Duration, size int) {
	if w.narrow() && size > narrowMTU {
		w.tryAt = now + widenEvery
	}
}

func (w *width) note(size int, arrived bool) {
	switch {
	case size <= narrowMTU:
	case arrived && size >= w.smallest:
		*w = width{}
	case arrived:
	case w.lost == 0:
		w.lost, w.smallest = 1, size
	default:
		w.lost, w.smallest = w.lost+1, min(w.smallest, size)
	}
}
