//go:build !js

package realnet

import (
	"errors"
	"io"
	"net/netip"

	"github.com/pion/logging"
	"github.com/pion/transport/v5/vnet"
)

// internet is pion's virtual network, with a public address for each site.
// Nothing on it touches the machine's own network.
type internet struct {
	router *vnet.Router
	nets   []*vnet.Net
	sites  map[netip.Addr]int
}

func newInternet(strict []bool) (*internet, error) {
	logs := logging.NewDefaultLoggerFactory()
	logs.Writer = io.Discard
	router, err := vnet.NewRouter(&vnet.RouterConfig{CIDR: "198.18.0.0/15", LoggerFactory: logs})
	if err != nil {
		return nil, err
	}
	n := &internet{router: router, sites: map[netip.Addr]int{}}
	for site, behindNAT := range strict {
		high, low := byte((site+1)>>8), byte(site+1)
		address, gateway := netip.AddrFrom4([4]byte{198, 18, high, low}), router
		n.sites[address] = site
		if behindNAT {
			private := netip.AddrFrom4([4]byte{10, high, low, 0})
			if gateway, err = addNAT(router, address, private, logs); err != nil {
				return nil, err
			}
			address = private.Next()
		}
		host, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{address.String()}})
		if err != nil {
			return nil, err
		}
		if err := gateway.AddNet(host); err != nil {
			return nil, err
		}
		n.nets = append(n.nets, host)
	}
	if err := router.Start(); err != nil {
		return nil, errors.Join(err, router.Stop())
	}
	return n, nil
}

// addNAT adds a symmetric NAT: each destination gets a port of its own, and only it may answer.
func addNAT(to *vnet.Router, public, private netip.Addr, logs logging.LoggerFactory) (*vnet.Router, error) {
	nat, err := vnet.NewRouter(&vnet.RouterConfig{
		CIDR:          netip.PrefixFrom(private, 24).String(),
		StaticIPs:     []string{public.String()},
		NATType:       &vnet.NATType{MappingBehavior: vnet.EndpointAddrPortDependent, FilteringBehavior: vnet.EndpointAddrPortDependent},
		LoggerFactory: logs,
	})
	if err != nil {
		return nil, err
	}
	return nat, to.AddRouter(nat)
}
