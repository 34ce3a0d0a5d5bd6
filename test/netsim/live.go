//go:build !js

package netsim

import (
	"github.com/dunlin/dunlin/test/netsim/internal/engine"
	"github.com/dunlin/dunlin/test/netsim/internal/loop"
	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
	"github.com/dunlin/dunlin/test/netsim/internal/realnet"
)

func liveStage(l *loop.Loop, model *netmodel.Model, sites int) (engine.Stage, error) {
	return realnet.New(l, model, sites)
}
