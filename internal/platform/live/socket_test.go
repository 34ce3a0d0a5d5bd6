package live_test

import (
	"time"

	"github.com/dunlin/dunlin/mesh"
)

func (m *machine) SocketGreeted(time.Duration, mesh.Greeting) {}
func (m *machine) SocketNamed(time.Duration, string, string)  {}
