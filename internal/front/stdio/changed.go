package stdio

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// reportChange sends a changed event. A frame may have one for every entity, so it is written with no reflection.
func (s *Session) reportChange(e peer.Event, own bool) {
	p, line := s.peer, s.line[:0]
	line = append(line, `{"event":"changed"`...)
	if own {
		line = append(line, `,"own":true`...)
	}
	line = strconv.AppendUint(append(line, `,"entity":`...), uint64(e.Entity), 10)
	line = strconv.AppendInt(append(line, `,"tick":`...), int64(written(p, e)), 10)
	if scope := p.ScopeOf(e.Entity); scope != "" && s.options.Echo {
		line = cborjson.AppendString(append(line, `,"scope":`...), scope)
	}
	line, hasMaps := appendComponents(append(line, `,"components":`...), p, e)
	if hasMaps {
		line = appendField(line, "maps", mapsIn(p, e))
	}
	if slices.Contains(e.Components, peer.Position.Name()) {
		line = appendPosition(line, position(p, e.Entity))
	}
	if len(e.Removed) > 0 {
		line = appendField(line, "removed", e.Removed)
	}
	line = append(line, '}')
	s.line = line
	s.out(s.line)
}

// appendComponents appends an object of the values that an event names. Its other names, but for the position's, are maps.
func appendComponents(line []byte, p *peer.Peer, e peer.Event) (_ []byte, hasMaps bool) {
	names := e.Components
	if !slices.IsSorted(names) {
		names = slices.Sorted(slices.Values(names))
	}
	line = append(line, '{')
	empty := len(line)
	for i, name := range names {
		if name == peer.Position.Name() || i > 0 && name == names[i-1] {
			continue
		}
		raw, ok := peer.NewComponent[peer.Raw](name).Get(p, e.Entity)
		if !ok {
			hasMaps = true
			continue
		}
		if len(line) > empty {
			line = append(line, ',')
		}
		line = cborjson.AppendValue(append(cborjson.AppendString(line, name), ':'), raw)
	}
	return append(line, '}'), hasMaps
}

func appendPosition(line []byte, coordinates []float64) []byte {
	if len(coordinates) == 0 {
		return line
	}
	line = append(line, `,"position":[`...)
	for _, coordinate := range coordinates {
		line = append(cborjson.AppendNumber(line, coordinate), ',')
	}
	line[len(line)-1] = ']'
	return line
}

func appendField[T []string | map[string][]entry](line []byte, name string, value T) []byte {
	text, _ := cborjson.Marshal(value) // It holds only text and valid JSON.
	return append(append(line, `,"`+name+`":`...), text...)
}

// written returns the writer's tick for a change. One Update may bring several of the writer's
// frames. Then the position's tick counts, as that is what an engine interpolates, or else the newest.
func written(p *peer.Peer, e peer.Event) (newest peer.Tick) {
	if slices.Contains(e.Components, peer.Position.Name()) {
		tick, _ := peer.Position.Written(p, e.Entity)
		return tick
	}
	for _, name := range e.Components {
		tick, _ := peer.NewComponent[peer.Raw](name).Written(p, e.Entity)
		newest = max(newest, tick)
	}
	return cmp.Or(newest, p.Tick()) // A removal, or a change to a map, leaves no tick under its name.
}
