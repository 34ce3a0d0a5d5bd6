package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Errorf returns an error about a key of the scenario, or of one of its parts.
func (s *Scenario) Errorf(in *Origin, key, format string, args ...any) error {
	return &Error{File: s.File, Line: cmp.Or(in.lines[key], in.line), Key: key, Err: fmt.Errorf(format, args...)}
}

// Check reports the first thing that makes no sense in the scenario as a
// whole, and puts its events in order of time.
func (s *Scenario) Check() error {
	slices.SortStableFunc(s.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	if err := s.checkSizes(); err != nil {
		return err
	}
	for i := range s.Access {
		if err := s.checkAccess(&s.Access[i]); err != nil {
			return err
		}
	}
	peers := s.Peers
	for i := range s.Events {
		e := &s.Events[i]
		if e.line > 0 && !e.has("at") {
			return s.Errorf(&e.Origin, "at", "is missing; say when the event happens, such as \"at: 10s\"")
		}
		if e.At > s.Duration {
			return s.Errorf(&e.Origin, "at", "%v is after the run ends at %v; make \"duration\" longer", e.At, s.Duration)
		}
		if err := s.checkEvent(e, peers); err != nil {
			return err
		}
		peers += e.Join
	}
	return nil
}

func (s *Scenario) checkSizes() error {
	w := &s.World
	entities := w.NPCs + w.Shared + w.Items + w.Economy + w.Chests + w.Carts + s.Peers*(1+w.Litter)
	switch {
	case s.Warmup > s.Duration:
		return s.Errorf(&s.Origin, "warmup", "%v is longer than the duration, %v", s.Warmup, s.Duration)
	case s.Mesh.MaxLinks > 0 && s.Mesh.Degree > s.Mesh.MaxLinks:
		return s.Errorf(&s.Mesh.Origin, "degree", "%d is more than max_links, %d", s.Mesh.Degree, s.Mesh.MaxLinks)
	case s.TotalPeers() > MaxPeers:
		return s.Errorf(&s.Origin, "events", "%d peers join in all; the most is %d", s.TotalPeers(), MaxPeers)
	case s.Peers*entities > maxCopies:
		return s.Errorf(&s.Origin, "world", "%d peers with %d entities each would not fit in memory; keep their product under %d", s.Peers, entities, maxCopies)
	}
	return nil
}

func (s *Scenario) checkAccess(a *Access) error {
	if len(a.Peers) == 0 || slices.ContainsFunc(a.Peers, func(t Term) bool { return t.Role != "" && t.Role != All }) {
		return s.Errorf(&a.Origin, "peers", "needs peers by number, such as [0-3, 7], or \"all\"")
	}
	if s.Peers == 0 {
		return nil // they are to be added from Go
	}
	if err := a.Peers.exist(s.TotalPeers()); err != nil {
		return s.Errorf(&a.Origin, "peers", "%w", err)
	}
	return nil
}

func (s Selection) exist(peers int) error {
	for _, t := range s {
		if t.Role == "" && t.Last >= peers {
			return fmt.Errorf("there is no peer %d; did you mean one of 0 to %d?", t.Last, peers-1)
		}
	}
	return nil
}

func (s *Scenario) checkEvent(e *Event, peers int) error {
	actions := e.actions()
	switch {
	case len(actions) == 0:
		return s.Errorf(&e.Origin, "events", "this event does nothing; give it an action such as \"crash: [3]\" or \"heal: true\"")
	case len(actions) > 1:
		return s.Errorf(&e.Origin, actions[1].key, "cannot share an event with %q; give each its own", actions[0].key)
	}
	action := actions[0]
	for _, f := range fieldsOf(reflect.TypeFor[Event]()) {
		given := !reflect.ValueOf(e).Elem().Field(f.index).IsZero()
		switch needed := slices.Contains(action.companions, f.key); {
		case needed && !given:
			return s.Errorf(&e.Origin, action.key, "needs %q as well: %s", f.key, strings.ToLower(strings.TrimSuffix(f.doc, ".")))
		case given && !needed && !f.isAction && f.key != "at" && !slices.Contains(action.companions, f.key+"?"):
			return s.Errorf(&e.Origin, f.key, "does not go with %q", action.key)
		}
	}
	if err := e.checkPeers(peers); err != nil {
		return s.Errorf(&e.Origin, action.key, "%w", err)
	}
	return nil
}

func (e *Event) checkPeers(peers int) error {
	for _, selection := range e.Selections() {
		if err := selection.exist(peers); err != nil {
			return err
		}
	}
	switch {
	case len(e.Partition) == 1:
		return fmt.Errorf("needs at least two sides; did you mean [%q, rest]?", e.Partition[0])
	case len(e.PassHost) > 1 || len(e.PassHost.Numbers(peers)) > 1:
		return errors.New("needs just one peer")
	case e.Access != nil && len(e.Access.Peers) == 0:
		return errors.New("needs \"peers\"")
	case e.Access != nil && e.Access.NAT != "":
		return errors.New("a NAT cannot change in mid-run; set it under the scenario's own \"access\"")
	case e.Access != nil && e.Access.Browser != nil:
		return errors.New("a peer cannot become a browser in mid-run; set it under the scenario's own \"access\"")
	}
	placed := map[int]bool{}
	for _, side := range e.Partition {
		for _, peer := range side.Numbers(peers) {
			if placed[peer] {
				return fmt.Errorf("peer %d is on two sides", peer)
			}
			placed[peer] = true
		}
	}
	return nil
}
