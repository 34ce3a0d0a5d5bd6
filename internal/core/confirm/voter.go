package confirm

import (
	"io"
	stdlog "log"
	"math"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"github.com/dunlin/dunlin/mesh"
)

const (
	heartbeatInterval = 500 * time.Millisecond
	// A leader that can be reached, and is silent this long, is replaced. The wait doubles with
	// each election that commits nothing, so a large entry on a slow link gets through in the end.
	leaderSilence = 2 * time.Second
	// Members stand for election in turn, this far apart, so that they do not split the vote.
	electionStagger = 300 * time.Millisecond
	electionRetry   = 700 * time.Millisecond
	largeMessage    = 8 << 10
	maxBackoff      = 3
	// Raft's own copy of the log is cut back once it holds this much that has been applied.
	compactEntries = 256
	compactBytes   = 2 << 20
)

// voter is this peer's part in one committee's raft group.
//
// Raft's election timer draws from crypto/rand, which would keep a seed from replaying.
// So only a leader's clock is ticked, and the others call Campaign when they see fit.
type voter struct {
	self      mesh.ID
	committee *committee
	node      *raft.RawNode
	storage   *raft.MemoryStorage

	// leader is zero while none is known.
	leader mesh.ID
	term   uint64
	heard  map[mesh.ID]time.Duration
	// ledAt is when a leader was last heard. calmAt is when there was last no cause to stand for election.
	ledAt, calmAt time.Duration
	// elections counts those that this peer has stood in since anything was committed.
	elections int
	beatAt    time.Duration
	// acknowledged is set while raft answers a follower's acknowledgement.
	acknowledged bool
	// carrying has the last entries sent to each member, while they may still be on their way.
	carrying map[uint64]shipment

	applied, compacted uint64
	appliedBytes       int
}

// shipment is a run of entries that follows an index.
type shipment struct {
	after uint64
	until time.Duration
}

var silent = &raft.DefaultLogger{Logger: stdlog.New(io.Discard, "", 0)}

func newVoter(now time.Duration, self mesh.ID, c *committee) *voter {
	v := &voter{
		self: self, committee: c, storage: raft.NewMemoryStorage(), heard: map[mesh.ID]time.Duration{}, carrying: map[uint64]shipment{},
		term: firstTerm, ledAt: now, calmAt: now, applied: c.Index, compacted: c.Index,
	}
	if c.ids[0] != self {
		v.calmAt += electionRetry // The first member may still be fetching the log.
	}
	must(v.storage.ApplySnapshot(v.snapshot(position{Term: firstTerm, Index: c.Index})))
	must(v.storage.SetHardState(&raftpb.HardState{Term: new(uint64(firstTerm)), Commit: new(c.Index)}))
	node, err := raft.NewRawNode(&raft.Config{
		ID: uint64(self), Storage: v.storage, Applied: c.Index, Logger: silent,
		HeartbeatTick: 1, ElectionTick: 4, PreVote: true, DisableProposalForwarding: true,
		MaxSizePerMsg: maxRun, MaxCommittedSizePerReady: math.MaxUint32, MaxInflightMsgs: 256, MaxInflightBytes: 1 << 20,
	})
	must(err)
	v.node = node
	return v
}

// must is for what works in memory, and fails only if it is misused.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// snapshot returns raft's record that the log is compacted up to a position. It has
// no data, because a member fetches the ledger in the same way as any other peer.
func (v *voter) snapshot(at position) *raftpb.Snapshot {
	members := &raftpb.ConfState{}
	for _, id := range v.committee.ids {
		members.Voters = append(members.Voters, uint64(id))
	}
	return &raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{Term: new(at.Term), Index: new(at.Index), ConfState: members}}
}

func (v *voter) leads() bool { return v.leader == v.self }

// followed reports whether this peer leads, and has lately heard from a majority.
func (v *voter) followed(now time.Duration) bool {
	return v.leads() && majority(v.committee.ids, func(id mesh.ID) bool { return v.active(now, id) })
}

// ledBy reports whether a member leads, and is in touch.
func (v *voter) ledBy(now time.Duration, id mesh.ID) bool {
	return v.leader == id && (v.followed(now) || !v.leads() && now-v.ledAt < leaderSilence)
}

func (v *voter) active(now time.Duration, id mesh.ID) bool {
	at, ok := v.heard[id]
	return id == v.self || ok && now-at < leaderSilence
}

// last returns the end of raft's log, committed or not.
func (v *voter) last() position {
	index, err := v.storage.LastIndex()
	must(err)
	term, err := v.storage.Term(index)
	must(err)
	return position{Term: term, Index: index}
}

// tail returns the entries that raft's log has after a position, if it agrees with it.
func (v *voter) tail(after position) []entry {
	last := v.last()
	term, err := v.storage.Term(after.Index)
	if err != nil || term != after.Term || last.Index == after.Index {
		return nil
	}
	stored, err := v.storage.Entries(after.Index+1, last.Index+1, math.MaxUint64)
	must(err)
	return entriesOf(stored)
}

func entriesOf(stored []*raftpb.Entry) (entries []entry) {
	for _, e := range stored {
		entries = append(entries, entry{Term: e.GetTerm(), Index: e.GetIndex(), Batch: e.GetData()})
	}
	return entries
}

// step gives raft another member's message. has is how much of the log this peer's ledger has.
func (v *voter) step(now time.Duration, m *raftpb.Message, has uint64) {
	from := mesh.ID(m.GetFrom())
	if from == v.self || !v.committee.has(from) {
		return
	}
	if commands(m.GetType()) && m.GetTerm() == v.term && v.leader != 0 && from != v.leader {
		return // A term has one leader, and raft would follow any member that spoke as one.
	}
	switch last := v.last().Index; m.GetType() {
	case raftpb.MsgHeartbeat:
		m.Commit = new(min(m.GetCommit(), last)) // Raft panics at one that is out of range.
	case raftpb.MsgApp:
		// In a pair, an entry of the leader's term is committed as soon as the follower has it. If the
		// follower waited to be told, it would not show a call that the leader had confirmed just before crashing.
		if n := len(m.GetEntries()); len(v.committee.ids) == 2 && n > 0 && m.GetEntries()[n-1].GetTerm() == m.GetTerm() {
			m.Commit = new(m.GetIndex() + uint64(n))
		}
	case raftpb.MsgAppResp:
		if m.GetIndex() > last {
			return
		}
		v.acknowledged = !m.GetReject()
	case raftpb.MsgSnap:
		// To acknowledge it is to claim that this peer has all before it.
		if m.GetIndex() > has {
			return
		}
		m.Snapshot = v.snapshot(position{Term: m.GetLogTerm(), Index: m.GetIndex()})
	case raftpb.MsgVote:
		v.calmAt = now + electionRetry
	}
	v.heard[from] = now
	if from == v.leader {
		v.ledAt = now
	}
	_ = v.node.Step(m) // It refuses only messages from outside the committee.
}

// tend sends a leader's heartbeats, and has any other member stand for election when its turn comes.
func (v *voter) tend(now time.Duration, reachable func(mesh.ID) bool) {
	if v.leads() {
		if now >= v.beatAt {
			v.beatAt = now + heartbeatInterval
			v.node.Tick()
		}
		return
	}
	backoff := min(v.elections, maxBackoff)
	led := v.leader != 0 && reachable(v.leader) && now-v.ledAt < leaderSilence<<backoff
	if led || !majority(v.committee.ids, reachable) {
		v.calmAt = max(v.calmAt, now)
		return
	}
	ahead := v.committee.ids[:slices.Index(v.committee.ids, v.self)]
	if now >= v.calmAt+time.Duration(count(ahead, reachable))*electionStagger {
		v.calmAt = now + electionRetry<<backoff
		v.elections++
		_ = v.node.Campaign() // It cannot fail.
	}
}

// wake discounts the silence while this process was suspended.
func (v *voter) wake(now time.Duration) { v.ledAt = now }

// propose reports false if raft takes no proposals now, as while the lead is being handed on.
func (v *voter) propose(b batch) bool { return v.node.Propose(marshal(b)) == nil }

// yield hands the lead to another member.
func (v *voter) yield(to mesh.ID) { v.node.TransferLeader(uint64(to)) }

// drain does what raft asks for, and returns its messages and the entries that it has committed.
func (v *voter) drain(now time.Duration) (out []letter, committed []entry) {
	for v.node.HasReady() {
		ready := v.node.Ready()
		v.persist(ready)
		var snapshotted []uint64
		for _, m := range ready.Messages {
			if m.GetType() == raftpb.MsgSnap {
				snapshotted = append(snapshotted, m.GetTo())
			}
			if v.redundant(m) {
				continue
			}
			if msg := encodeRaft(v.committee.hash, m); v.ships(now, m, len(msg)) {
				out = append(out, letter{mesh.ID(m.GetTo()), msg})
			}
		}
		for _, e := range entriesOf(ready.CommittedEntries) {
			committed = append(committed, e)
			v.applied, v.elections = e.Index, 0
			v.appliedBytes += e.size()
		}
		v.node.Advance(ready)
		for _, to := range snapshotted {
			v.node.ReportSnapshot(to, raft.SnapshotFailure) // So that it is offered again until it is acknowledged.
		}
	}
	v.acknowledged = false
	s := v.node.BasicStatus()
	if leader := mesh.ID(s.Lead); leader != v.leader {
		v.leader, v.ledAt = leader, now
		v.calmAt = now + electionRetry
		if leader != 0 {
			v.calmAt = now
		}
	}
	v.term = s.GetTerm()
	v.compact()
	return out, committed
}

func (v *voter) persist(ready raft.Ready) {
	if !raft.IsEmptySnap(ready.Snapshot) {
		must(v.storage.ApplySnapshot(ready.Snapshot))
		v.applied = ready.Snapshot.GetMetadata().GetIndex()
		v.compacted = v.applied
	}
	if !raft.IsEmptyHardState(ready.HardState) {
		must(v.storage.SetHardState(ready.HardState))
	}
	must(v.storage.Append(ready.Entries))
}

// redundant reports whether a message only tells a follower that an entry is committed.
// The leader's bulletin does that, so dropping these halves the committee's traffic.
func (v *voter) redundant(m *raftpb.Message) (redundant bool) {
	if v.acknowledged && m.GetType() == raftpb.MsgApp && len(m.GetEntries()) == 0 {
		v.node.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) {
			redundant = redundant || id == m.GetTo() && p.State == tracker.StateReplicate
		})
	}
	return redundant
}

// ships reports whether a message should leave. Heartbeats overtake a large entry, and
// at each answer raft would send it again, until the copies had filled a slow link.
func (v *voter) ships(now time.Duration, m *raftpb.Message, size int) bool {
	if size < largeMessage {
		return true
	}
	if last := v.carrying[m.GetTo()]; last.after == m.GetIndex() && now < last.until {
		return false
	}
	v.carrying[m.GetTo()] = shipment{m.GetIndex(), now + transferTime(size)}
	return true
}

func (v *voter) compact() {
	if v.applied == v.compacted || v.applied-v.compacted < compactEntries && v.appliedBytes < compactBytes {
		return
	}
	_, err := v.storage.CreateSnapshot(v.applied, nil, nil)
	must(err)
	must(v.storage.Compact(v.applied))
	v.compacted, v.appliedBytes = v.applied, 0
}
