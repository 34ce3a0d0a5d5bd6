package main

import (
	"fmt"
	"net"

	"github.com/dunlin/dunlin/inspect"
	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/peer"
)

// inspector is the page that --inspect asks for. A nil one does nothing.
type inspector struct {
	listener net.Listener
	page     *inspect.Inspector
}

// openInspector takes the address, before any peer has joined, and prints it.
// It returns nil for an empty addr.
func openInspector(addr string, std cli.Streams) (*inspector, error) {
	if addr == "" {
		return nil, nil //nolint:nilnil // a nil inspector is usable
	}
	listener, err := inspect.Listen(addr)
	if err != nil {
		return nil, cli.Usage(fmt.Errorf("--inspect: %w", err))
	}
	fmt.Fprintf(std.Err, "inspector: http://%s/\n", listener.Addr())
	return &inspector{listener: listener}, nil
}

// show serves the mesh as p sees it. Only the first call counts.
func (i *inspector) show(p *peer.Peer) {
	if i == nil || i.page != nil {
		return
	}
	i.page = inspect.New(p)
	go func() { _ = i.page.Serve(i.listener) }() // until close
}

func (i *inspector) close() {
	if i == nil {
		return
	}
	if i.page != nil {
		i.page.Close()
	}
	_ = i.listener.Close()
}
