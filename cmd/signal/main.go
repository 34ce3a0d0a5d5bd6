// Command signal is Dunlin's signal server: a drop-in for matchbox_server, with
// lobbies, access tokens, a TURN relay and clustering. See docs/hosting.md.
package main

import (
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/dunlin/dunlin/internal/front/cli"
)

// The server is the program itself, not a subcommand, so that --help lists its
// flags.
func main() {
	if len(os.Args) > 1 && os.Args[1] == "token" {
		os.Args = os.Args[1:]
		tokenProgram().Main()
	}
	serverProgram().Main()
}

func serverProgram() cli.Program {
	secretFile := ""
	if dir, err := os.UserConfigDir(); err == nil {
		secretFile = filepath.Join(dir, "dunlin", "signal.secret")
	}
	return cli.Program{
		Name: "signal",
		Description: "A matchbox-compatible signal server, which introduces the peers in each room. " +
			`To mint an access token, see "signal token --help".`,
		Examples: `
signal
signal 127.0.0.1:3536 --admin-addr 127.0.0.1:9090
signal --turn-addr :3478 --turn-public-ip 203.0.113.7
signal --cluster-addr :7946 --cluster-join 10.0.0.1:7946 --cluster-secret "$S"`,
		Grammar: &serve{},
		Options: []kong.Option{kong.Vars{"secret_file": secretFile, "addr": defaultAddr}},
	}
}

func tokenProgram() cli.Program {
	return cli.Program{
		Name:        "signal token",
		Description: "Mint an access token for a server that has --token-secret.",
		Examples:    `signal token --token-secret "$T" --subject alice --ttl 12h`,
		Grammar:     &token{},
	}
}
