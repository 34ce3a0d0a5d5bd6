package main

import (
	"embed"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/dunlin/dunlin/internal/front/wasm"
)

// room is the path of the one room, under which the signal server is mounted.
const room = "/signal/meadow"

//go:embed page
var page embed.FS

// site serves the page, the game and the signal server.
func site(client wasm.Program, signals http.Handler, loopback bool) http.Handler {
	files, _ := fs.Sub(page, "page") // it is embedded
	gzipped := client.Gzipped()
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(files))
	mux.Handle("/signal/", http.StripPrefix("/signal", signals))
	mux.HandleFunc("GET /wasm_exec.js", func(w http.ResponseWriter, _ *http.Request) {
		send(w, "text/javascript", client.Loader)
	})
	mux.HandleFunc("GET /settings.json", func(w http.ResponseWriter, _ *http.Request) {
		send(w, "application/json", fmt.Appendf(nil, `{"room":%q,"loopback":%t}`, room, loopback))
	})
	mux.HandleFunc("GET /meadow.wasm", func(w http.ResponseWriter, r *http.Request) {
		body := client.Wasm
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			body = gzipped
		}
		send(w, "application/wasm", body)
	})
	return mux
}

func send(w http.ResponseWriter, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(body) // it fails only if the browser has gone
}

// addresses returns where this machine reaches listener, and where others can.
func addresses(listener net.Listener) (here string, others []string) {
	addr, ok := listener.Addr().(*net.TCPAddr)
	if !ok || !addr.IP.IsUnspecified() {
		return listener.Addr().String(), nil
	}
	port := strconv.Itoa(addr.Port)
	all, _ := net.InterfaceAddrs() // without them, only this machine is told the way
	for _, a := range all {
		if network, ok := a.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			others = append(others, net.JoinHostPort(network.IP.String(), port))
		}
	}
	return net.JoinHostPort("localhost", port), others
}
