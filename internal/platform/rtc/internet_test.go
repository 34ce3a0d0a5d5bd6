//go:build !js

package rtc

import (
	"fmt"
	"testing"

	"github.com/pion/logging"
	"github.com/pion/transport/v5/vnet"
)

// internet is a virtual network of public addresses, to which a test adds machines.
type internet struct {
	t      *testing.T
	router *vnet.Router
	sites  int
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newInternet(t *testing.T) *internet {
	router := must(vnet.NewRouter(&vnet.RouterConfig{CIDR: "203.0.113.0/24", LoggerFactory: logging.NewDefaultLoggerFactory()}))
	check(router.Start())
	t.Cleanup(func() { _ = router.Stop() })
	return &internet{t: t, router: router}
}

func (w *internet) address() string {
	w.sites++
	return fmt.Sprintf("203.0.113.%d", w.sites)
}

// open adds a machine with a public address.
func (w *internet) open() *vnet.Net {
	machine := must(vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{w.address()}}))
	check(w.router.AddNet(machine))
	return machine
}
