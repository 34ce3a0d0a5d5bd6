package confirm

import (
	"bytes"

	"go.etcd.io/raft/v3/raftpb"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// Raft trusts its messages, and panics at some that make no sense. So they do not travel as
// its own protocol buffers. This form cannot say who sent it, skip an index, or change the members.

func encodeRaft(head hash, m *raftpb.Message) []byte {
	at := position{Term: m.GetLogTerm(), Index: m.GetIndex()}
	if s := m.GetSnapshot().GetMetadata(); s != nil {
		at = position{Term: s.GetTerm(), Index: s.GetIndex()}
	}
	w := wire.Start(wire.Raft).Raw(head[:]).Byte(byte(m.GetType())).Flags(m.GetReject()).
		Uvarint(m.GetTerm()).Uvarint(at.Term).Uvarint(at.Index).Uvarint(m.GetCommit()).Uvarint(m.GetRejectHint())
	for _, e := range m.GetEntries() {
		w = w.Uvarint(e.GetTerm()).Bytes(e.GetData())
	}
	return w
}

// commands reports whether only a leader sends messages of some kind.
func commands(kind raftpb.MessageType) bool {
	return kind == raftpb.MsgApp || kind == raftpb.MsgHeartbeat || kind == raftpb.MsgSnap || kind == raftpb.MsgTimeoutNow
}

func decodeRaft(from, to mesh.ID, r wire.Reader) (head hash, m *raftpb.Message, err error) {
	copy(head[:], r.Take(len(head)))
	kind := raftpb.MessageType(r.Byte())
	var reject bool
	r.Flags(&reject)
	m = &raftpb.Message{
		Type: &kind, From: new(uint64(from)), To: new(uint64(to)), Reject: &reject,
		Term: new(r.Uvarint()), LogTerm: new(r.Uvarint()), Index: new(r.Uvarint()), Commit: new(r.Uvarint()), RejectHint: new(r.Uvarint()),
	}
	for least := max(m.GetLogTerm(), firstTerm); r.More(); {
		term := r.Uvarint()
		if kind != raftpb.MsgApp || term < least || term > m.GetTerm() {
			r.Fail()
		}
		least = term
		index := m.GetIndex() + uint64(len(m.Entries)) + 1
		m.Entries = append(m.Entries, &raftpb.Entry{Term: &term, Index: &index, Data: bytes.Clone(r.Bytes(mesh.MaxMail))})
	}
	switch kind {
	case raftpb.MsgApp, raftpb.MsgAppResp, raftpb.MsgHeartbeat, raftpb.MsgHeartbeatResp, raftpb.MsgSnap,
		raftpb.MsgPreVote, raftpb.MsgPreVoteResp, raftpb.MsgVote, raftpb.MsgVoteResp, raftpb.MsgTimeoutNow:
	default:
		r.Fail()
	}
	if m.GetTerm() < firstTerm || m.GetTerm() > maxIndex || m.GetLogTerm() > m.GetTerm() || kind == raftpb.MsgSnap && m.GetLogTerm() < firstTerm {
		r.Fail()
	}
	return head, m, r.End()
}
