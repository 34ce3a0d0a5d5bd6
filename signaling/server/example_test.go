package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/server"
)

// The server is mounted beside a game's own routes, and relays a signal between two sockets.
func Example() {
	signal := server.New(server.Config{})
	defer signal.Close()
	routes := http.NewServeMux()
	routes.Handle("/signal/", http.StripPrefix("/signal", signal))
	site := httptest.NewServer(routes)
	defer site.Close()

	join := func() signaling.Conn {
		conn, err := signaling.WebSocket{}.Dial(context.Background(), strings.Replace(site.URL, "http", "ws", 1)+"/signal/meadow")
		if err != nil {
			log.Fatal(err)
		}
		return conn
	}
	first, second := join(), join()
	defer first.Close()
	defer second.Close()

	arrival, _ := first.Receive()
	_ = first.Send(arrival.Peer, []byte(`"hello"`))
	greeting, _ := second.Receive()
	fmt.Println(string(greeting.Data), greeting.Peer == first.ID())
	// Output: "hello" true
}
