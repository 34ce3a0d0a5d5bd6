package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/lww"
)

const (
	// Window is how many of an author's latest calls have their outcomes kept.
	// An author must not number a call this far past one that is still pending.
	Window = 1024
	// maxSessions is four times the largest room. The author that has been quiet longest is forgotten.
	maxSessions = 2048
)

// Session has the outcomes of one author's calls, so that a call which is sent again is not run again.
// It never changes once it is stored, so the game's [View] can share it.
type Session struct {
	_      struct{} `cbor:",toarray"`
	Author lww.Author
	// Outcomes starts with that of call number Before+1.
	Before   uint64
	Outcomes []Outcome
	// Index is where in the log its last call stands.
	Index uint64
}

func (s *Session) forgotten(seq uint64) bool { return s != nil && seq <= s.Before }

func (s *Session) outcome(seq uint64) Outcome {
	if s == nil || seq <= s.Before || seq-s.Before > uint64(len(s.Outcomes)) {
		return Undecided
	}
	return s.Outcomes[seq-s.Before-1]
}

func (s *Session) record(seq uint64, o Outcome) {
	if seq-s.Before > Window {
		dropped := seq - s.Before - Window
		s.Outcomes = s.Outcomes[min(dropped, uint64(len(s.Outcomes))):]
		s.Before += dropped
	}
	for uint64(len(s.Outcomes)) < seq-s.Before {
		s.Outcomes = append(s.Outcomes, Undecided)
	}
	s.Outcomes[seq-s.Before-1] = o
}

type sessions map[lww.Author]*Session

func (all sessions) record(index uint64, author lww.Author, seq uint64, o Outcome) {
	next := &Session{Author: author, Index: index}
	if last := all[author]; last != nil {
		next.Before, next.Outcomes = last.Before, slices.Clone(last.Outcomes)
	} else if len(all) >= maxSessions {
		quietest := slices.MinFunc(all.sorted(), func(a, b *Session) int { return cmp.Compare(a.Index, b.Index) })
		delete(all, quietest.Author)
	}
	next.record(seq, o)
	all[author] = next
}

func (all sessions) sorted() []*Session {
	return slices.SortedFunc(maps.Values(all), func(a, b *Session) int { return cmp.Compare(a.Author, b.Author) })
}
