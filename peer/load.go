package peer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/save"
	"github.com/dunlin/dunlin/lww"
)

// ErrBadSave reports a file that is not a saved world, is damaged, is from a later
// release, or has a value that Config.Validate rejects.
var ErrBadSave = errors.New("cannot load the world")

// Load starts an offline world from what [Peer.Save] wrote. Entities keep their ids, the tick
// carries on, and this peer holds them all. [Peer.Open] then founds a room with it, and
// each player who comes back gets its domain and its pinned entities.
func Load(r io.Reader, cfg Config) (*Peer, error) {
	saved, err := ReadSave(r)
	if err != nil {
		return nil, err
	}
	return saved.Load(cfg)
}

// LoadFile is [Load] from a file. If there is none, the error matches [os.ErrNotExist].
func LoadFile(path string, cfg Config) (*Peer, error) {
	saved, err := ReadSaveFile(path)
	if err != nil {
		return nil, err
	}
	p, err := saved.Load(cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Saved is a world that has been read and not yet loaded, so that a game can describe it or [Migrate] it.
// Its fields are zero if the file is in format version 1, which does not have them.
type Saved struct {
	// Build is the saver's Config.Build.
	Build string
	// Tick and Time are the room's when it was saved.
	Tick Tick
	Time time.Duration
	// Members were in the room then. Only Domain, Player and Name are set.
	Members []Member

	world *save.World
}

// ReadSave reads what [Peer.Save] wrote, in this release or any earlier one.
func ReadSave(r io.Reader) (*Saved, error) {
	w, err := save.Read(r)
	if err != nil {
		return nil, badSave(err)
	}
	s := &Saved{Build: w.Build, Tick: w.Tick, Time: w.Time, world: w}
	for _, m := range w.Members {
		s.Members = append(s.Members, Member{Domain: m.Domain, Player: PlayerID(m.Player), Name: m.Name})
	}
	return s, nil
}

// ReadSaveFile is [ReadSave] from a file. If there is none, the error matches [os.ErrNotExist].
func ReadSaveFile(path string) (*Saved, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s, err := ReadSave(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func badSave(why error) error { return fmt.Errorf("%w: %w", ErrBadSave, sized(why)) }

// Load starts an offline world, as the function [Load] does. It leaves s as it is.
func (s *Saved) Load(cfg Config) (*Peer, error) {
	if err := s.world.Check(); err != nil {
		return nil, badSave(err) // A migration may have made it too large.
	}
	p, err := start(cfg)
	if err != nil {
		return nil, err
	}
	if err := p.restore(s.world); err != nil {
		p.discard()
		return nil, badSave(err)
	}
	p.early = len(p.Update())
	return p, nil
}

// discard stops a peer that has never been in a room with others.
func (p *Peer) discard() {
	p.driver.Stop()
	p.forgetPage()
}

func (p *Peer) restore(w *save.World) error {
	for i := range w.Entities {
		for _, c := range w.Entities[i].Components {
			if err := p.validate(c.Name, c.Value); err != nil {
				return fmt.Errorf("entity %v: component %s: %w", w.Shown(w.Entities[i].ID()), label(c.Name), err)
			}
		}
	}
	if w.Version == 1 {
		w = w.ClaimedBy(lww.Player(p.player), charter.Proposed(lww.Player(p.player)))
	}
	// At another tick rate the two cannot both carry on from where they were, and neither may go back.
	rate := Tick(p.cfg.TickRate)
	roomTime := max(w.Time, time.Duration(w.Tick/rate)*time.Second+time.Duration(w.Tick%rate+1)*time.Second/time.Duration(rate))
	if w.Tick/rate > Tick(save.MaxTime/time.Second) {
		return fmt.Errorf("its tick, %d, is out of range at %d ticks a second", w.Tick, rate)
	}

	now := p.driver.Lock()
	defer p.driver.Unlock()
	if refused, ok := p.node.Load(now, w, roomTime); !ok {
		return fmt.Errorf("entity %v: %w", w.Shown(refused), ErrTooLarge)
	}
	p.provisional.begin()
	return p.loadConfirmed(now, w)
}
