package stdio

import (
	"cmp"
	"fmt"

	"github.com/dunlin/dunlin/peer"
)

// Read answers a request that only looks. Unlike Handle it commits nothing, so a frame that reads stays one transaction.
func (s *Session) Read(line []byte) {
	r, err := parse(line)
	if err != nil || reads[r.Op] == nil {
		s.reply(r.Req, fields{}, cmp.Or(err, fmt.Errorf("%.40q is not an op that reads", r.Op)))
		return
	}
	// A handler may look for what is not there, and that is no failure of the handler.
	run := s.handler
	s.handler = nil
	result, err := reads[r.Op](s.peer, r)
	s.reply(r.Req, result, err)
	s.handler = run
}

// perform serves an op that is answered at once.
func (s *Session) perform(r request) (result fields, err error) {
	p := s.peer
	if read := reads[r.Op]; read != nil {
		return read(p, r)
	}
	switch r.Op {
	case "frame":
		return s.gameFrame()
	case "release", "give", "lock", "focus", "move", "travel", "prioritise":
		err = changeEntity(p, r)
	case "enter", "subscribe":
		err = changeView(p, r)
	case "pass_host", "kick", "ban", "close_room":
		err = govern(p, r)
	case "describe":
		err = describeSelf(p, r)
	case "room":
		result, err = roomEntity(p)
	case "interest", "keep_near":
		err = steerInterest(p, r)
	case "broadcast":
		err = broadcast(p, r)
	case "listen":
		s.inbox.listen(r.channel(), r.on())
	case "reply", "refuse":
		err = s.inbox.answer(r)
	case "consider":
		s.proposals.considering = r.on()
	case "accept", "decline":
		err = s.proposals.answer(r)
	case "go_alone":
		p.GoAlone()
	case "save":
		if r.Path == "" {
			return fields{}, r.missing("path")
		}
		err = p.SaveFile(r.Path)

	case "":
		err = fmt.Errorf("a request needs %q", "op")
	default:
		err = fmt.Errorf("unknown op %.40q", r.Op)
	}
	if err != nil {
		return fields{}, err
	}
	err = s.commit()
	s.echo(r, result)
	return result, err
}

func requestLease(p *peer.Peer, r request) (wait, error) {
	if r.Entity == nil {
		return wait{}, r.missing("entity")
	}
	return waitFor(p.Request(*r.Entity), func() fields {
		info, _ := p.Info(*r.Entity)
		return fields{Epoch: &info.Epoch}
	}), nil
}

func changeEntity(p *peer.Peer, r request) error {
	e, err := target(p, r)
	switch {
	case err != nil:
		return err
	case r.Op == "release":
		return p.Release(e)
	case r.Op == "lock":
		return p.Lock(e, r.on())
	case r.Op == "focus":
		return p.SetFocus(e, r.on())
	case r.Op == "travel":
		return travel(p, e, r)
	case r.Op == "prioritise":
		return p.SetUrgency(e, r.Priority)
	case r.Op == "give" && r.Peer == nil:
		return r.missing("peer")
	case r.Op == "give":
		return p.Give(e, *r.Peer)
	case r.Scope == nil:
		return r.missing("scope")
	default:
		return p.Move(e, *r.Scope)
	}
}

func changeView(p *peer.Peer, r request) error {
	switch {
	case r.Scope == nil:
		return r.missing("scope")
	case r.Op == "enter":
		return p.Enter(*r.Scope)
	default:
		return p.Subscribe(*r.Scope, r.on())
	}
}
