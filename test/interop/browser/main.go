//go:build js

// Command browser runs the signaling client in a page, for the interop suite.
// It dials each url in the page's query twice, and reports what came of it.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"syscall/js"

	"github.com/dunlin/dunlin/signaling"
)

func main() {
	query, _ := url.ParseQuery(strings.TrimPrefix(js.Global().Get("location").Get("search").String(), "?"))
	dialer := signaling.WebSocket{Token: func(context.Context) (string, error) { return query.Get("token"), nil }}
	var report []string
	for _, room := range query["url"] {
		outcome, err := exchange(dialer, room)
		if refused, ok := errors.AsType[*signaling.RefusedError](err); ok {
			outcome = fmt.Sprintf("refused %d: %s", refused.Status, refused.Reason)
		} else if err != nil {
			outcome = "try again: " + err.Error()
		}
		report = append(report, outcome)
	}
	js.Global().Get("navigator").Call("sendBeacon", "/report", strings.Join(report, "\n"))
}

func exchange(dialer signaling.Dialer, room string) (string, error) {
	var ends [2]signaling.Conn
	for i := range ends {
		conn, err := dialer.Dial(context.Background(), room)
		if err != nil {
			return "", err
		}
		defer conn.Close()
		ends[i] = conn
	}
	if err := ends[1].Send(ends[0].ID(), []byte(`"héllo"`)); err != nil {
		return "", err
	}
	_ = ends[1].Close()
	outcome := fmt.Sprint(len(ends[0].ICEServers()), " ICE servers;")
	for {
		event, err := ends[0].Receive()
		if err != nil || event.Kind == signaling.PeerLeft {
			return outcome + " left", err
		}
		outcome += fmt.Sprintf(" %d%s", event.Kind, event.Data)
	}
}
