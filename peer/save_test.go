package peer_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const goldenWorld = "testdata/version2.world"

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
		i.Player, i.Holder, i.Held, i.Epoch, i.Changed, i.Focus = 0, 0, false, 0, 0, false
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

func TestEveryVersionOfTheFormatOpensWhole(t *testing.T) {
	p := offline(t, peer.Config{Key: key(1)})
	village(t, p)
	// The files have that village, numbered from 1.
	hero, want := ofKind(p, "hero")[0], map[peer.Entity]described{}
	must(t, target.Set(p, ofKind(p, "wolf")[0], peer.MakeEntity(p.Domain(), 1)))
	for e, d := range describe(p) {
		want[peer.MakeEntity(p.Domain(), e.Counter()-hero.Counter()+1)] = d
	}
	for _, file := range []string{"testdata/version1.world", goldenWorld} {
		golden, err := os.ReadFile(file)
		must(t, err)
		for _, loader := range []uint64{1, 2} {
			loaded := load(t, golden, peer.Config{Key: key(loader)})
			equal(t, "entities with first values", len(maps.Collect(health.Changes(loaded))), 2)
			loaded.Update()
			equal(t, "the same in the first Update", len(maps.Collect(health.Changes(loaded))), 2)
			world := describe(loaded)
			equal(t, "saved and loaded again", describe(load(t, saved(t, loaded), peer.Config{Key: key(3)})), world)
			if file == goldenWorld {
				delete(world, goldenChest(t, loaded))
			}
			equal(t, "world", world, want)
			equal(t, "has the saver's domain", loaded.Domain() == p.Domain(), loader == 1)
			fresh, err := loaded.Spawn()
			must(t, err)
			if _, again := want[fresh]; again {
				t.Errorf("%v was minted again", fresh)
			}
		}
	}
}

// goldenChest checks and returns the entity that has what version 1 could not hold.
func goldenChest(t *testing.T, p *peer.Peer) peer.Entity {
	t.Helper()
	chest := ofKind(p, "chest")[0]
	gold, _ := coins.Get(p, chest)
	equal(t, "the chest", []any{gold, int(kills.Get(p, chest)), maps.Collect(tiles.All(p, chest))}, []any{5, 3, map[int]string{7: "rock"}})
	again := p.Confirm(func() error { return second(p.Spawn(peer.Keyed("chest"))) })
	p.Update()
	fails(t, "its key", again.Err(), peer.ErrConflict)
	return chest
}

func TestTheSaversFocusCountsForItselfOrForAnHeirWhenItHadNoKey(t *testing.T) {
	focused := func(saver, loader peer.Config) bool {
		p := offline(t, saver)
		village(t, p)
		loaded := load(t, saved(t, p), loader)
		return info(loaded, ofKind(loaded, "hero")[0]).Focus
	}
	ada, bo := peer.Config{Key: key(1)}, peer.Config{Key: key(2)}
	equal(t, "its own, another's, a keyless one's", []bool{focused(ada, ada), focused(ada, bo), focused(peer.Config{}, bo)}, []bool{true, false, true})
}

func TestNoIDIsMintedTwiceAcrossLoads(t *testing.T) {
	cfg := peer.Config{Key: key(1)}
	p, used := offline(t, cfg), map[peer.Entity]bool{}
	for range 3 {
		for range 5000 { // More than a restart skips.
			e, err := p.Spawn()
			must(t, err, p.Despawn(e))
			if used[e] {
				t.Fatalf("%v was minted again", e)
			}
			used[e] = true
		}
		p = load(t, saved(t, p), cfg)
	}
}

func TestAGameCanReadASavesBuildAndMigrateIt(t *testing.T) {
	type quarry struct {
		Of    peer.Entity
		Since int
	}
	hunts := peer.NewComponent[quarry]("hunts")
	p := offline(t, peer.Config{Build: "1.0", Name: "Ada"})
	village(t, p)
	s, err := peer.ReadSave(bytes.NewReader(saved(t, p)))
	must(t, err)
	equal(t, "build and members", []any{s.Build, s.Members}, []any{"1.0", p.Members()})

	halve := func(_ peer.Entity, h int) (int, error) {
		if h < 0 {
			return 0, os.ErrInvalid
		}
		return h / 2, nil
	}
	fails(t, "a migration that gives up halfway", peer.Migrate(s, health, health, halve), os.ErrInvalid)
	fails(t, "one from the wrong type", peer.Migrate(s, peer.NewComponent[int]("label"), health, halve), peer.ErrWrongType)
	must(t, peer.Migrate(s, target, hunts, func(_ peer.Entity, e peer.Entity) (quarry, error) { return quarry{e, 7}, nil }))
	s.Drop("heading")

	loaded, err := s.Load(peer.Config{Build: "2.0"})
	must(t, err)
	defer loaded.Close()
	hero, wolf := ofKind(loaded, "hero")[0], ofKind(loaded, "wolf")[0]
	equal(t, "the wolf has", slices.Collect(maps.Keys(maps.Collect(loaded.Components(wolf)))), []string{"hunts"})
	equal(t, "hunts", maps.Collect(hunts.All(loaded)), map[peer.Entity]quarry{wolf: {hero, 7}})
	equal(t, "health", maps.Collect(health.All(loaded)), maps.Collect(health.All(p)))
}

func TestASavesMapsAndCountersAreMigratedAndDropped(t *testing.T) {
	kills, score, deaths := peer.NewCounter("kills"), peer.NewCounter("score"), peer.NewCounter("deaths")
	guards := peer.NewMap[string, peer.Entity]("guards")
	r, a, b, _ := trio(t, peer.Config{})
	level := r.spawn(a, peer.Shared, health.With(1))
	must(t, tiles.Set(a.Peer, level, 9, "rock"), tiles.Set(a.Peer, level, 10, "hole"), signs.Set(a.Peer, level, "exit", 1))
	must(t, kills.Add(a.Peer, level, 2), kills.Add(b.Peer, level, 3), deaths.Add(b.Peer, level, 1))
	r.Settle()
	s, err := peer.ReadSave(bytes.NewReader(saved(t, a.Peer)))
	must(t, err)

	guard := func(e peer.Entity, at int, tile string) (string, peer.Entity, error) {
		return tile + strconv.Itoa(at), e, nil
	}
	collide := func(peer.Entity, int, string) (int, string, error) { return 0, "", nil }
	fails(t, "two keys that become one", peer.MigrateMap(s, tiles, tiles, collide), peer.ErrInvalid)
	fails(t, "keys of another type", peer.MigrateMap(s, peer.NewMap[int, string]("signs"), guards, guard), peer.ErrWrongType)
	fails(t, "a counter that gives up", peer.MigrateCounter(s, kills, kills, func(peer.Entity, int64) (int64, error) { return 0, os.ErrInvalid }), os.ErrInvalid)
	must(t, peer.MigrateMap(s, tiles, guards, guard))
	must(t, peer.MigrateCounter(s, kills, score, func(_ peer.Entity, n int64) (int64, error) { return n * 11, nil }))
	s.Drop("signs")
	s.Drop("deaths")

	p, err := s.Load(peer.Config{})
	must(t, err)
	defer p.Close()
	must(t, score.Add(p, level, 1))
	equal(t, "guards", maps.Collect(guards.All(p, level)), map[string]peer.Entity{"rock9": level, "hole10": level})
	equal(t, "keys left in the old maps", len(maps.Collect(tiles.All(p, level)))+len(maps.Collect(signs.All(p, level))), 0)
	equal(t, "score, kills and deaths", []int64{score.Get(p, level), kills.Get(p, level), deaths.Get(p, level)}, []int64{56, 0, 0})
}

func TestASharedEntityThatManyHaveFilledIsLoadedWhole(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	board := r.spawn(a, peer.Shared)
	for i := range 400 {
		must(t, peer.NewComponent[int](strconv.Itoa(i)).Set([]*peer.Peer{a.Peer, b.Peer}[i%2], board, i))
	}
	r.Settle()
	equal(t, "components", len(describe(load(t, saved(t, a.Peer), peer.Config{}))[board].Components), 400)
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
		fails(t, reason, err, peer.ErrBadSave)
		if err != nil && !strings.Contains(err.Error(), reason) {
			t.Errorf("%q does not say %q", err, reason)
		}
	}
	const magic = "DUNLIN WORLD\n"
	for i := range good {
		flipped, reason := slices.Clone(good), "damaged or cut short"
		flipped[i] ^= 0x10
		if i < len(magic) {
			reason = "not a saved Dunlin world"
		}
		refused(flipped, reason)
		if i > 0 {
			refused(good[:i], reason)
		}
	}
	sealed := func(body string) []byte {
		sum := sha256.Sum256([]byte(magic + body))
		return append([]byte(magic+body), sum[:]...)
	}
	refused(nil, "empty")
	refused(sealed("\x00\x03"), "version 3")
	refused(sealed("\x00\x02\xa0"), "header")
	refused(sealed("\x00\x01\xa1\x01"), "entity 1")
	refused(sealed("\x00\x01\xa1\x01\x05\xa1\x01\x05"), "repeated")
	refused(sealed("\x00\x01\xa2\x01\x05\x02\x09"), "bad traits")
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

// fullDisk takes some bytes, and then no more.
type fullDisk int

func (d *fullDisk) Write(b []byte) (int, error) {
	n := min(len(b), int(*d))
	*d -= fullDisk(n)
	if n < len(b) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func TestAFullDiskIsReportedWhereverItFills(t *testing.T) {
	p := offline(t, peer.Config{})
	village(t, p)
	const timeVariesBy = 8
	for room := range fullDisk(len(saved(t, p)) - timeVariesBy) {
		fails(t, "Save", p.Save(&room), syscall.ENOSPC)
	}
	fails(t, "inside Atomically", p.Atomically(func() error { return p.Save(io.Discard) }), peer.ErrInvalid)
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

func TestTheTickCarriesOnAtAnyRate(t *testing.T) {
	r := newRoom(t, steady)
	p := r.join(peer.Config{})
	r.Run(20 * time.Second)
	for _, rate := range []int{20, 60, 144} {
		loaded := load(t, saved(t, p.Peer), peer.Config{TickRate: rate})
		if loaded.Tick() < p.Tick() || loaded.Time() < p.Time() {
			t.Errorf("saved at tick %d and %v; at %d a second, loaded at %d and %v", p.Tick(), p.Time(), rate, loaded.Tick(), loaded.Time())
		}
	}
}

func TestWhatRidesOnAnEntityThatIsNotSavedIsStillLoaded(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	cart := r.spawn(b, peer.In("road"), peer.At(100, 0))
	chest := r.spawn(a, peer.ChildOf(cart), peer.At(1, 0), peer.DestroyOnLeave(false))
	coin := r.spawn(a, peer.ChildOf(chest), peer.At(0, 1))

	loaded := load(t, saved(t, a.Peer), peer.Config{})
	at, _ := peer.Position.Get(loaded, chest)
	equal(t, "the chest", []any{exists(loaded, chest), info(loaded, chest).Parent, info(loaded, chest).Scope, at}, []any{true, peer.Entity(0), "road", peer.Vec{X: 101}})
	equal(t, "the coin's parent", info(loaded, coin).Parent, chest)
}
