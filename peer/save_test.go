package peer_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dunlin/dunlin/peer"
)

const goldenWorld = "testdata/version1.world"

var rewriteGolden = flag.Bool("rewrite-world", false, "write "+goldenWorld+" afresh")

// village spawns one entity of each policy.
func village(t *testing.T, p *peer.Peer) {
	t.Helper()
	hero, err := p.Spawn(peer.Kind("hero"), peer.Focus, peer.At(1.5, -2), health.With(100))
	must(t, err,
		second(p.Spawn(peer.Kind("wolf"), peer.ByProximity, peer.In("world/cave"), peer.At(0.1, 3), heading.With(0.5), target.With(hero))),
		second(p.Spawn(peer.Kind("key"), peer.ByRequest, label.With("brass"))),
		second(p.Spawn(peer.Kind("score"), peer.Shared, health.With(-7))))
}

type described struct {
	Info       peer.Info
	Position   peer.Vec
	Components map[string]peer.Raw
}

// describe returns what a saved world keeps.
func describe(p *peer.Peer) map[peer.Entity]described {
	world := map[peer.Entity]described{}
	for e := range p.Entities() {
		i := info(p, e)
		i.Holder, i.Held, i.Epoch, i.Changed = 0, false, 0, 0
		at, _ := peer.Position.Get(p, e)
		world[e] = described{i, at, maps.Collect(p.Components(e))}
	}
	return world
}

func saved(t *testing.T, p *peer.Peer) []byte {
	t.Helper()
	var data bytes.Buffer
	must(t, p.Save(&data))
	return data.Bytes()
}

func load(t *testing.T, data []byte, cfg peer.Config) *peer.Peer {
	t.Helper()
	p, err := peer.Load(bytes.NewReader(data), cfg)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func TestTheSavedFormatDoesNotChange(t *testing.T) {
	p := offline(t, peer.Config{Key: key(1)})
	village(t, p)
	if *rewriteGolden {
		must(t, p.SaveFile(goldenWorld))
	}
	golden, err := os.ReadFile(goldenWorld)
	must(t, err)
	equal(t, "bytes", saved(t, p), golden)

	for _, loader := range []uint64{1, 2} {
		loaded := load(t, golden, peer.Config{Key: key(loader)})
		equal(t, "entities with first values", len(maps.Collect(health.Changes(loaded))), 2)
		loaded.Update()
		equal(t, "the same in the first Update", len(maps.Collect(health.Changes(loaded))), 2)
		equal(t, "world", describe(loaded), describe(p))
		equal(t, "saved again", saved(t, loaded), golden)
		fresh, err := loaded.Spawn()
		if must(t, err); exists(p, fresh) {
			t.Errorf("%v was minted again", fresh)
		}
	}
}

func TestAnyPeerCanSaveTheRoomsWorld(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	village(t, a.Peer)
	own, brass := r.spawn(b, health.With(1)), ofKind(a.Peer, "key")[0]
	r.enter(a, "world/cave")
	must(t, a.Lock(brass, true), label.Set(a.Peer, scopeOf(t, a, "world/cave"), "dark"))
	r.Settle()
	want := describe(b.Peer)
	delete(want, ofKind(b.Peer, "hero")[0])
	unlocked := want[brass]
	unlocked.Info.Locked = false
	want[brass] = unlocked
	must(t, second(b.Spawn(peer.Local)), peer.NewComponent[int]("sprite", peer.LocalOnly).Set(b.Peer, own, 1))

	loaded := load(t, saved(t, b.Peer), peer.Config{})
	equal(t, "world", describe(loaded), want)
	equal(t, "held, which is all but the shared one", len(slices.Collect(loaded.Held())), len(want)-1)
	loaded.Update()
	must(t, loaded.Enter("world/cave"))
	cave := scopeOf(t, a, "world/cave")
	told := slices.DeleteFunc(loaded.Update(), func(e peer.Event) bool { return e.Kind == peer.Appeared })
	equal(t, "entering a saved scope", told, []peer.Event{{Kind: peer.Entered, Scope: "world/cave", Entity: cave}})
}

func TestADamagedFileIsRefusedWithTheReason(t *testing.T) {
	good, err := os.ReadFile(goldenWorld)
	must(t, err)
	refused := func(data []byte, reason string) {
		t.Helper()
		_, err := peer.Load(bytes.NewReader(data), peer.Config{})
		if fails(t, reason, err, peer.ErrBadSave); err != nil && !strings.Contains(err.Error(), reason) {
			t.Errorf("%q does not say %q", err, reason)
		}
	}
	const magic = "DUNLIN WORLD\n"
	for i := range good {
		flipped, reason := slices.Clone(good), "damaged or cut short"
		if flipped[i] ^= 0x10; i < len(magic) {
			reason = "not a saved Dunlin world"
		}
		refused(flipped, reason)
		refused(good[:i], reason)
	}
	sealed := func(body string) []byte {
		sum := sha256.Sum256([]byte(magic + body))
		return append([]byte(magic+body), sum[:]...)
	}
	refused(sealed("\x00\x02"), "version 2")
	refused(sealed("\x00\x01\xa1\x01"), "entity 1")
	refused(sealed("\x00\x01\xa1\x01\x05\xa1\x01\x05"), "repeated")
	refused(sealed("\x00\x01\xa2\x01\x05\x02\x09"), "bad traits")
	var crowd []byte
	for id := range uint32(150_001) {
		crowd = binary.BigEndian.AppendUint32(append(crowd, 0xa1, 0x01, 0x1a), id+1)
	}
	refused(sealed("\x00\x01"+string(crowd)), "150000 entities")
}

func TestAFailedSaveLeavesNothingBehind(t *testing.T) {
	p, dir := offline(t, peer.Config{}), t.TempDir()
	blocked := filepath.Join(dir, "world")
	must(t, os.Mkdir(blocked, 0o700))
	if err := p.SaveFile(blocked); err == nil || !strings.Contains(err.Error(), blocked) {
		t.Errorf("saving over a directory gave %v", err)
	}
	files, err := os.ReadDir(dir)
	must(t, err)
	equal(t, "files", len(files), 1)
}

func TestSaveFileReplacesAWorldThatLoadFileReads(t *testing.T) {
	p, path := offline(t, peer.Config{}), filepath.Join(t.TempDir(), "world")
	fails(t, "no file", second(peer.LoadFile(path, peer.Config{})), os.ErrNotExist)
	must(t, p.SaveFile(path))
	village(t, p)
	must(t, p.SaveFile(path))

	refused := newRoom(t, steady).Start(peer.Config{}, nil).Peer()
	must(t, refused.Close())
	fails(t, "a peer that never had a world", refused.SaveFile(path), peer.ErrNotReady)

	loaded, err := peer.LoadFile(path, peer.Config{})
	must(t, err)
	equal(t, "world", describe(loaded), describe(p))
	must(t, loaded.Close())
}

func TestAnAuthorityThatReservesSpawningCanLoadAnyonesWorld(t *testing.T) {
	p := offline(t, peer.Config{})
	village(t, p)
	server := load(t, saved(t, p), peer.Config{Authority: true, NoClientSpawns: true})
	equal(t, "world", describe(server), describe(p))
}

func TestASavedWorldThatTheGameRejectsIsRefused(t *testing.T) {
	p, retired := offline(t, peer.Config{}), errors.New("labels are no more")
	village(t, p)
	_, err := peer.Load(bytes.NewReader(saved(t, p)), peer.Config{Validate: func(name string, _ peer.Raw) error {
		if name == "label" {
			return retired
		}
		return nil
	}})
	fails(t, "load", err, peer.ErrBadSave)
	fails(t, "its cause", err, retired)
}
