package netsim

import (
	"errors"

	"github.com/dunlin/dunlin/test/netsim/internal/engine"
	"github.com/dunlin/dunlin/test/netsim/internal/loop"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
)

func liveStage(*loop.Loop, *netmodel.Model, int) (engine.Stage, error) {
	return nil, errors.New("the live engine needs sockets, which a browser lacks")
}
