package stdio

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// tiers has the options of each field of set that holds components.
var tiers = map[string][]peer.ComponentOption{"components": nil, "streamed": {peer.Streamed}, "physics": {peer.Physics}}

// SetMany serves a run of sets that the program's copy of the world already shows, at a small part of the cost of Handle.
// Each is a line of fields with tabs between them, and its position may be empty:
//
//	req entity x,y[,z] [tier name JSON]...
//
// One that fails gets its reply, and its entity is echoed as it is. The rest share one reply, under req, with the next Flush.
func (s *Session) SetMany(req, lines []byte) {
	s.makeRoom(len(lines))
	var failed []peer.Entity
	var a assignment
	for line := range bytes.SplitSeq(lines, []byte("\n")) {
		row := row(line)
		own := row.next()
		e, err := row.parse(&a)
		if err == nil {
			err = a.applyAlone(s.peer, e)
		}
		if err != nil {
			s.reply(own, fields{}, err)
			failed = append(failed, e)
		}
	}
	for _, e := range failed {
		s.echoWhole(e)
	}
	s.staged = append(s.staged, reply{Req: req, OK: true})
	s.stagedBytes += len(lines)
}

// row is what is left to read of one of SetMany's lines.
type row []byte

func (r *row) next() (field []byte) {
	field, *r, _ = bytes.Cut(*r, []byte("\t"))
	return field
}

// parse reads all that follows req. It reuses a's memory.
func (r *row) parse(a *assignment) (peer.Entity, error) {
	*a = assignment{values: a.values[:0]}
	id, err := strconv.ParseUint(string(r.next()), 10, 32)
	if position := r.next(); len(position) > 0 {
		a.position = make([]float64, 0, 3)
		for text := range bytes.SplitSeq(position, []byte(",")) {
			coordinate, errNumber := strconv.ParseFloat(string(text), 64)
			a.position, err = append(a.position, coordinate), errors.Join(err, errNumber)
		}
	}
	for err == nil && len(*r) > 0 {
		options, known := tiers[string(r.next())]
		v := value{component: peer.NewComponent[peer.Raw](string(r.next()), options...)}
		v.raw, err = cborjson.FromJSON(r.next())
		if !known {
			err = fmt.Errorf("component %.64q is of no known tier", v.component.Name())
		}
		a.values, a.reliable = append(a.values, v), a.reliable || options == nil
	}
	return peer.Entity(id), err
}
