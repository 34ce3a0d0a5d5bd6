package peer

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// A saved world is this magic, a two-byte version, a CBOR sequence of entities, and the SHA-256 of all that.
const (
	saveMagic   = "DUNLIN WORLD\n"
	saveVersion = 1
	maxSave     = gossip.MaxSnapshot
)

// Whoever loads a world is charged for all of it, and at twice its quota the room would put it out.
const (
	maxLoadedEntities = gossip.MaxEntities * 3 / 2
	maxLoadedSize     = gossip.MaxStored * 3 / 2
)

// ErrBadSave reports a file that is not a saved world, is damaged, is from a later
// release, or has a value that Config.Validate rejects.
var ErrBadSave = errors.New("cannot load the world")

type savedEntity struct {
	ID             uint32           `cbor:"1,keyasint"`
	Policy         Policy           `cbor:"2,keyasint,omitempty"`
	Kind           string           `cbor:"3,keyasint,omitempty"`
	DestroyOnLeave bool             `cbor:"4,keyasint,omitempty"`
	Components     []savedComponent `cbor:"5,keyasint,omitempty"`
}

type savedComponent struct {
	Name     string `cbor:"1,keyasint"`
	Value    []byte `cbor:"2,keyasint"`
	Streamed bool   `cbor:"3,keyasint,omitempty"`
}

// Save writes the world as this game sees it, for [Load]. Other players'
// destroy-on-leave entities are left out, and so is all that is local.
func (p *Peer) Save(w io.Writer) error {
	if p.room.charter == nil {
		return ErrNotReady
	}
	data, err := p.encodeWorld()
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func (p *Peer) encodeWorld() ([]byte, error) {
	out := bytes.NewBuffer(binary.BigEndian.AppendUint16([]byte(saveMagic), saveVersion))
	for e := range p.world.all {
		if e.local || e.keeper != 0 && e.keeper != p.self {
			continue
		}
		saved := savedEntity{ID: uint32(e.id), Policy: Policy(e.policy), Kind: e.kind, DestroyOnLeave: e.destroyOnLeave}
		for _, c := range e.cells {
			// These marks are about the holder, and the next one is whoever loads the file.
			holders := c.name() == ownership.Locked || c.name() == ownership.Asleep || c.name() == ownership.Focus && !e.held
			if c.value != nil && !c.local && !holders {
				saved.Components = append(saved.Components, savedComponent{c.name(), c.value, c.streamed})
			}
		}
		if err := cbor.MarshalToBuffer(saved, out); err != nil {
			return nil, err
		}
	}
	if out.Len() > maxSave {
		return nil, fmt.Errorf("%w: a world is at most %d MiB", ErrTooLarge, maxSave>>20)
	}
	sum := sha256.Sum256(out.Bytes())
	return append(out.Bytes(), sum[:]...), nil
}

// Load starts an offline world from what [Peer.Save] wrote. Entities keep their
// ids, and this peer holds them all. [Peer.Open] then founds a room with it.
func Load(r io.Reader, cfg Config) (*Peer, error) {
	saved, err := decodeWorld(r)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadSave, err)
	}
	p, err := Offline(cfg)
	if err != nil {
		return nil, err
	}
	if err = p.restore(saved); err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %w", ErrBadSave, err), p.Close())
	}
	p.early = len(p.Update())
	return p, nil
}

// restore spawns saved entities under their old ids, as this peer's own.
func (p *Peer) restore(saved []savedEntity) error {
	now := p.driver.Lock()
	defer p.driver.Unlock()
	identity, _ := p.node.Mesh.Identity(p.self)
	key := func(id uint32) lww.ID { return lww.ID{Maker: identity.Player(), Entity: lww.Entity(id)} }
	ops := make([]lww.Op, len(saved))
	for i, e := range saved {
		traits := lww.Traits{Policy: lww.Policy(e.Policy), Kind: e.Kind, DestroyOnLeave: e.DestroyOnLeave, Born: p.room.charter.Term()}
		op := lww.Op{Kind: lww.Spawn, ID: key(e.ID), Traits: &traits}
		for _, c := range e.Components {
			if err := p.validate(c.Name, c.Value); err != nil {
				return fmt.Errorf("entity %v: component %s: %w", Entity(e.ID), label(c.Name), err)
			}
			wired := value.ToWire(c.Value, func(id lww.Entity) lww.ID { return key(uint32(id)) })
			op.Components = append(op.Components, lww.Component{Name: c.Name, Value: wired, Streamed: c.Streamed})
		}
		if err := op.Check(); err != nil {
			return fmt.Errorf("entity %v: %w", Entity(e.ID), err)
		}
		ops[i] = op
	}
	p.node.Leases.Commit(now, p.Tick(), ops)
	return nil
}

func decodeWorld(r io.Reader) (entities []savedEntity, err error) {
	const headerSize = len(saveMagic) + 2
	data, err := io.ReadAll(io.LimitReader(r, maxSave+sha256.Size+1))
	end := len(data) - sha256.Size
	switch {
	case err != nil:
		return nil, err
	case !bytes.HasPrefix(data, []byte(saveMagic)):
		return nil, errors.New("it is not a saved Dunlin world")
	case end > maxSave:
		return nil, fmt.Errorf("it is over %d MiB", maxSave>>20)
	case end < headerSize || sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]):
		return nil, errors.New("its checksum is wrong, so it is damaged or cut short")
	}
	if version := binary.BigEndian.Uint16(data[len(saveMagic):]); version != saveVersion {
		return nil, fmt.Errorf("it has format version %d, and this release reads version %d", version, saveVersion)
	}
	size := 0
	for rest := data[headerSize:end]; len(rest) > 0; {
		var e savedEntity
		if rest, err = saveDecoding.UnmarshalFirst(rest, &e); err != nil {
			return nil, fmt.Errorf("entity %d: %w", len(entities)+1, err)
		}
		if id := Entity(e.ID); id.Counter() == 0 || id.Domain() >= PredictedDomain || len(entities) > 0 && e.ID <= entities[len(entities)-1].ID {
			return nil, fmt.Errorf("entity %v: its id is reserved, repeated or out of order", id)
		}
		for _, c := range e.Components {
			size += (&lww.Component{Name: c.Name, Value: c.Value}).Size()
		}
		if entities = append(entities, e); len(entities) > maxLoadedEntities || size > maxLoadedSize {
			return nil, fmt.Errorf("%w: one peer may bring %d entities and %d MiB", ErrTooLarge, maxLoadedEntities, maxLoadedSize>>20)
		}
	}
	return entities, nil
}

var saveDecoding, _ = cbor.DecOptions{MaxArrayElements: lww.MaxComponents}.DecMode()
