package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	// A lost node's address is tried for lostFor, so that a partition heals even
	// when no seed is left on the far side.
	lostFor = 10 * time.Minute
	maxLost = 256
)

// ErrRejected means that something answers at a seed's address, but will not
// have this node.
var ErrRejected = errors.New("it belongs to another cluster, or has another secret")

// Join tries once each seed that is not a member, and returns what went wrong.
func (n *Node) Join(ctx context.Context) error {
	done := make(chan error, 1)
	n.running.Go(func() { done <- n.seek(nil) })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// keepSeeking exists because memberlist never looks for the dead by itself, and
// so never recovers from a long partition.
func (n *Node) keepSeeking() {
	for {
		select {
		case <-time.After(4 * n.config.ProbeInterval):
		case <-n.ctx.Done():
			return
		}
		n.mu.Lock()
		maps.DeleteFunc(n.lost, func(_ netip.AddrPort, at time.Time) bool { return time.Since(at) > lostFor })
		lost := slices.Collect(maps.Keys(n.lost))
		n.mu.Unlock()
		if err := n.seek(lost); err != nil {
			n.log.Debug("nodes are missing", "err", err)
		}
	}
}

// seek contacts the seeds and the extra addresses, other than those of members.
func (n *Node) seek(extra []netip.AddrPort) error {
	var errs []error
	wanted := map[netip.AddrPort]bool{}
	for _, addr := range extra {
		wanted[addr] = true
	}
	for _, seed := range n.config.Seeds {
		addrs, err := Resolve(n.ctx, seed)
		errs = append(errs, err)
		for _, addr := range addrs {
			wanted[addr] = true
		}
	}
	n.mu.Lock()
	delete(wanted, n.addr)
	for _, link := range n.links {
		delete(wanted, link.addr)
	}
	n.mu.Unlock()

	outcomes := make([]error, len(wanted))
	var contacts sync.WaitGroup
	for i, addr := range slices.SortedFunc(maps.Keys(wanted), netip.AddrPort.Compare) {
		contacts.Go(func() { outcomes[i] = n.contact(addr.String()) })
	}
	contacts.Wait()
	return errors.Join(append(errs, outcomes...)...)
}

func (n *Node) contact(addr string) error {
	// memberlist's errors are only text, so a dial of our own is what tells an
	// absent node from an unwilling one.
	conn, err := n.transport.DialAddressTimeout(memberlist.Address{Addr: addr}, ioTimeout)
	if err != nil {
		return err
	}
	_ = conn.Close()
	began := time.Now()
	_, err = n.list.Join([]string{addr})
	if err == nil {
		return nil
	}
	if time.Since(began) >= ioTimeout {
		return fmt.Errorf("%s does not answer", addr)
	}
	return fmt.Errorf("%s: %w", addr, ErrRejected)
}

// Resolve returns the addresses of a host:port, in IPv4 alone if it has both
// kinds. An empty host means every interface.
func Resolve(ctx context.Context, hostPort string) ([]netip.AddrPort, error) {
	host, service, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("address %s: the port must be a number up to 65535", hostPort)
	}
	ips := []netip.Addr{netip.IPv4Unspecified()}
	if host != "" {
		ips, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
	}
	hasIPv4 := slices.ContainsFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() })
	var addrs []netip.AddrPort
	for _, ip := range ips {
		ip = ip.Unmap()
		if ip.Is4() == hasIPv4 {
			addrs = append(addrs, netip.AddrPortFrom(ip, uint16(port)))
		}
	}
	return addrs, nil
}
