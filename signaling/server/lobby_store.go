package server

import (
	"sync"
	"time"
)

// emptyLobbyLife is how long a lobby is kept with nobody in it.
const emptyLobbyLife = 2 * time.Minute

// lobbies is the newest version of every lobby in the cluster. Each node
// forgets empty ones by itself, as all see the same roster.
type lobbies struct {
	// editing makes an owner's read, change and write one step.
	editing sync.Mutex

	mu     sync.RWMutex
	byCode map[string]storedLobby
}

type storedLobby struct {
	*lobbyState
	used time.Time
}

func newLobbies() *lobbies { return &lobbies{byCode: map[string]storedLobby{}} }

// get returns nil for an unknown code.
func (ls *lobbies) get(code string) *lobbyState {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	return ls.byCode[code].lobbyState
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

// merge stores l, and reports true, unless a later version is known.
func (ls *lobbies) merge(l *lobbyState) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if known, ok := ls.byCode[l.Code]; ok && known.Version > l.Version {
		return false
	}
	ls.byCode[l.Code] = storedLobby{l, time.Now()}
	return true
}

// expire notes that a lobby is in use, or forgets it if it has long been not.
func (ls *lobbies) expire(code string, occupied bool, now time.Time) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	switch l, ok := ls.byCode[code]; {
	case ok && occupied:
		ls.byCode[code] = storedLobby{l.lobbyState, now}
	case now.Sub(l.used) >= emptyLobbyLife:
		delete(ls.byCode, code)
	}
}
