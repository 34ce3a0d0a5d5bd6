package server

import (
	"maps"
	"sync"
	"time"

	"github.com/dunlin/dunlin/signaling/internal/roster"
)

// emptyLobbyLife is how long a lobby is kept with nobody in it.
const emptyLobbyLife = 2 * time.Minute

// lobbies is all that is known of every lobby in the cluster. Each node
// forgets empty ones by itself, as all see the same roster.
type lobbies struct {
	// editing makes an owner's read, change and write one step.
	editing sync.Mutex

	mu     sync.RWMutex
	byCode map[string]*storedLobby
}

type storedLobby struct {
	*lobbyState
	used time.Time
	// entered tells a lobby that all have left from one that nobody has reached yet.
	entered bool
	// votes is whom each player last named as its game's host.
	votes map[roster.Seat]vote
}

func newLobbies() *lobbies { return &lobbies{byCode: map[string]*storedLobby{}} }

// get returns nil for an unknown code.
func (ls *lobbies) get(code string) *lobbyState {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	if l := ls.byCode[code]; l != nil {
		return l.lobbyState
	}
	return nil
}

func (ls *lobbies) freeCode() string {
	for {
		if code := newCode(); ls.get(code) == nil {
			return code
		}
	}
}

func (ls *lobbies) size() int {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	return len(ls.byCode)
}

func (ls *lobbies) all() []*lobbyState {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	all := make([]*lobbyState, 0, len(ls.byCode))
	for _, l := range ls.byCode {
		all = append(all, l.lobbyState)
	}
	return all
}

// merge adds a copy to what is known of its lobby, and reports whether it was news.
func (ls *lobbies) merge(l *lobbyState) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	known := ls.byCode[l.Code]
	if known == nil {
		ls.byCode[l.Code] = &storedLobby{lobbyState: l, used: time.Now(), votes: map[roster.Seat]vote{}}
		return true
	}
	before := known.lobbyState
	known.lobbyState, known.used = before.merged(l), time.Now()
	return known.lobbyState != before
}

// enter notes that a lobby has had a player.
func (ls *lobbies) enter(code string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.byCode[code]; l != nil {
		l.entered = true
	}
}

func (ls *lobbies) entered(code string) bool {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	l := ls.byCode[code]
	return l != nil && l.entered
}

func (ls *lobbies) enteredCodes() []string {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	var codes []string
	for code, l := range ls.byCode {
		if l.entered {
			codes = append(codes, code)
		}
	}
	return codes
}

// vote records a player's vote in place of its last.
func (ls *lobbies) vote(v vote) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.byCode[v.Code]; l != nil {
		v.cast = time.Now()
		l.votes[v.Voter] = v
	}
}

// backers counts the voters who have lately named host.
func (ls *lobbies) backers(code, host string, voters []roster.Seat) int {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	l, count := ls.byCode[code], 0
	if l == nil {
		return 0
	}
	for _, voter := range voters {
		if v := l.votes[voter]; v.Host == host && time.Since(v.cast) < voteLife {
			count++
		}
	}
	return count
}

// expire notes that a lobby is in use, or forgets it if it has long been not.
func (ls *lobbies) expire(code string, occupied bool, now time.Time) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.byCode[code]
	if l == nil {
		return
	}
	maps.DeleteFunc(l.votes, func(_ roster.Seat, v vote) bool { return now.Sub(v.cast) >= voteLife })
	if occupied {
		l.used = now
	} else if now.Sub(l.used) >= emptyLobbyLife {
		delete(ls.byCode, code)
	}
}
