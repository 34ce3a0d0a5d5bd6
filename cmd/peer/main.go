// Command peer runs Dunlin peers: a demonstration, bots, or one peer that
// another program drives.
package main

import (
	"github.com/alecthomas/kong"

	"github.com/dunlin/dunlin/internal/front/cli"
)

const examples = `
peer demo
peer bot ws://localhost:3536/meadow --count 8 --inspect :7070
echo '{"op":"world"}' | peer stdio ws://localhost:3536/meadow
peer stdio lan://192.168.1.20:7946/den --lan-addr 192.168.1.20:7946
peer doctor ws://localhost:3536/checkup
`

type commands struct {
	Demo   demoCommand   `cmd:"" help:"Run a signal server and real WebRTC peers on loopback, and check that they agree."`
	Bot    botCommand    `cmd:"" help:"Add wandering players to a room, to try it or to load it."`
	Stdio  stdioCommand  `cmd:"" help:"Run one peer, driven by another program in JSON lines."`
	Doctor doctorCommand `cmd:"" help:"Check the signal server, STUN, TURN and the kind of NAT, and say what to try."`
}

func program() cli.Program {
	var grammar struct {
		commands
		Mesh meshFlags `embed:""`
	}
	return cli.Program{
		Name:        "peer",
		Description: "Run Dunlin peers, which keep a game world in step with no game server.",
		Examples:    examples,
		Grammar:     &grammar,
		Options:     []kong.Option{kong.Bind(&grammar.Mesh)},
	}
}

func main() { program().Main() }
