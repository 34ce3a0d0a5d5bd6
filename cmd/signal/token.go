package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/signaling/server"
)

type token struct {
	TokenSecret   string        `required:"" placeholder:"S" help:"The server's token secret."`
	TokenAudience string        `placeholder:"NAME" help:"The server's token audience, if it has one."`
	Subject       string        `placeholder:"NAME" help:"The player, who gets one seat in a room. Without one, the token can be shared."`
	Room          string        `placeholder:"NAME" help:"The one room or lobby code that the token opens."`
	TTL           time.Duration `default:"24h" help:"How long the token lasts."`
}

func (t *token) Run(std cli.Streams) error {
	if strings.TrimSpace(t.TokenSecret) == "" {
		return cli.Usage(errors.New("--token-secret is empty"))
	}
	if t.TTL <= 0 {
		return cli.Usage(errors.New("--ttl must be more than zero"))
	}
	signed, err := server.Token{Subject: t.Subject, Room: t.Room, Audience: t.TokenAudience, Expires: time.Now().Add(t.TTL)}.Sign(t.TokenSecret)
	if err != nil {
		return cli.Usage(err)
	}
	_, err = fmt.Fprintln(std.Out, signed)
	return err
}
