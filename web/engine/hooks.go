//go:build js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"syscall/js"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
)

// addHooks gives config the functions among the page's options. src/options.js
// has wrapped them so that none throws, which would end the engine.
func addHooks(config *peer.Config, hooks js.Value) {
	config.Signaling = signaling.WebSocket{Token: askToken(hooks.Get("token"))}
	if approve := hooks.Get("approve"); approve.Truthy() {
		config.Approve = func(e peer.Entity, asker peer.Domain) bool { return approve.Invoke(uint32(e), int(asker)).Bool() }
	}
	if admit := hooks.Get("admit"); admit.Truthy() {
		config.Admit = func(m peer.Member) error {
			meta, _ := json.Marshal(m.Meta) // It is text.
			return refusal(admit.Invoke(m.Player.String(), m.Subject, m.Name, string(meta)))
		}
	}
	if distance := hooks.Get("distance"); distance.Truthy() {
		config.Distance = func(a, b peer.Vec) float64 { return distance.Invoke(a.X, a.Y, a.Z, b.X, b.Y, b.Z).Float() }
	}
	if component, position := hooks.Get("validate"), hooks.Get("validatePosition"); component.Truthy() || position.Truthy() {
		config.Validate = validator(component, position)
	}
	if log := hooks.Get("log"); log.Truthy() {
		config.Logger = slog.New(slog.NewTextHandler(pageLog{log}, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
}

// askToken asks the page at each dial. The page calls back with a token, or with why it has none.
func askToken(ask js.Value) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		answers := make(chan []js.Value, 1)
		var answer js.Func
		answer = js.FuncOf(func(_ js.Value, args []js.Value) any {
			answer.Release()
			answers <- args
			return nil
		})
		ask.Invoke(answer)
		select {
		case args := <-answers:
			return args[0].String(), refusal(args[1])
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func validator(component, position js.Value) func(string, peer.Raw) error {
	return func(name string, value peer.Raw) error {
		judge := component
		if name == peer.Position.Name() {
			judge = position
		}
		if !judge.Truthy() {
			return nil
		}
		return refusal(judge.Invoke(string(cborjson.ToJSON(value)), name))
	}
}

// refusal reads a hook's verdict: undefined for yes, or the reason for no.
func refusal(reason js.Value) error {
	if reason.IsUndefined() {
		return nil
	}
	return errors.New(reason.String())
}

// pageLog hands each line of the log to a function of the page.
type pageLog struct{ write js.Value }

func (l pageLog) Write(line []byte) (int, error) {
	l.write.Invoke(string(line))
	return len(line), nil
}
