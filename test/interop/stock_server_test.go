//go:build interop

package interop

import (
	"testing"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/internal/party"
)

func TestPeersFormAMeshThroughTheStockServer(t *testing.T) {
	url, _ := serve(t, "matchbox_server")
	guests := party.New(t)
	for range 6 { // too many for these links to be a full mesh
		guests.Join(url+"/room", peer.Config{Degree: 2, MaxLinks: 3})
	}
}
