package server

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/dunlin/dunlin/internal/platform/cluster"
)

// Cluster says how a server finds the other nodes. They must all have the same
// Config.Secret, and should have the same Config.
type Cluster struct {
	// Addr is the host:port to listen on, for TCP and UDP.
	Addr string
	// Advertise is the host:port at which the others reach Addr, if it differs.
	Advertise string
	// Seeds are some of the nodes' addresses, and may include this one's. A name
	// stands for every address that it resolves to. Absent seeds are retried.
	Seeds []string
	// ProbeInterval sets the pace of failure detection: a crash is noticed in
	// about eight of them. Too short, and a busy node is taken for dead. Zero
	// means 500 ms.
	ProbeInterval time.Duration
}

// maxNodeQueue bounds the bytes that wait for another node. It must hold a
// whole summary, at about 100 bytes a socket and up to 40 KiB a lobby.
const maxNodeQueue = 512 << 20

// JoinCluster makes the server a node of a cluster, and returns the address at
// which other nodes reach it. Call it once, before serving. It tries the seeds
// before it returns, but it is no error if none answers: some node is first.
func (s *Server) JoinCluster(ctx context.Context, c Cluster) (netip.AddrPort, error) {
	var none netip.AddrPort
	if s.config.Secret == "" {
		return none, errors.New("a cluster needs a secret")
	}
	config := cluster.Config{
		Name:  s.hub.name,
		Seeds: c.Seeds,
		// Nodes that disagree on the topology would disagree on every event.
		Label:         fmt.Sprintf("dunlin-signal/1/%t", s.config.ClientServer),
		Secret:        s.config.Secret,
		MaxQueue:      maxNodeQueue,
		ProbeInterval: c.ProbeInterval,
		Logger:        s.log,
	}
	bind, err := cluster.Resolve(ctx, c.Addr)
	if err != nil {
		return none, fmt.Errorf("cluster address: %w", err)
	}
	config.Bind = bind[0]
	if c.Advertise != "" {
		advertise, err := cluster.Resolve(ctx, c.Advertise)
		if err != nil {
			return none, fmt.Errorf("advertised cluster address: %w", err)
		}
		config.Advertise = advertise[0]
	}
	node, err := cluster.Start(config, s.hub)
	if err != nil {
		return none, fmt.Errorf("cluster: %w", err)
	}
	s.hub.mu.Lock()
	s.hub.node = node
	s.hub.mu.Unlock()
	if err := node.Join(ctx); err != nil {
		s.log.Warn("a seed is not in the cluster, and will be retried", "err", err)
	}
	return node.Addr(), nil
}
