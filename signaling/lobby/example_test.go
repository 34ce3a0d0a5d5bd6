package lobby_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/dunlin/dunlin/signaling/lobby"
	"github.com/dunlin/dunlin/signaling/server"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// One player opens a lobby, and another finds it. Each then gives its ticket's URL to peer.Join.
func ExampleClient() {
	signal := server.New(server.Config{})
	defer signal.Close()
	site := httptest.NewServer(signal)
	defer site.Close()
	ctx, client := context.Background(), lobby.Client{URL: site.URL}

	_, err := client.Create(ctx, lobby.Settings{Name: "Night raid", Metadata: map[string]string{"map": "marsh"}, MaxPlayers: 8, Password: "heron"})
	check(err)

	page, err := client.List(ctx, lobby.Filter{Metadata: map[string]string{"map": "marsh"}})
	check(err)
	_, err = client.Join(ctx, page.Rooms[0].Code, "egret")
	fmt.Println("wrong password:", errors.Is(err, lobby.ErrWrongPassword))
	ticket, err := client.Join(ctx, page.Rooms[0].Code, "heron")
	check(err)
	fmt.Println("a ticket for", ticket.Room.Name)
	// Output:
	// wrong password: true
	// a ticket for Night raid
}
