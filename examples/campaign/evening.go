package main

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// evening is one session. Its players would each be on a machine of their own.
type evening struct {
	folder, url string
	campers     []*camper
}

// run has the first of some players open the saved world to the others, plays a day, and saves.
func (e *evening) run(ctx context.Context, names []string) (report string, err error) {
	defer func() {
		for _, c := range slices.Backward(e.campers) {
			err = errors.Join(err, c.Close())
		}
	}()
	if err := e.arrive(names[0], e.host); err != nil {
		return "", err
	}
	host := e.campers[0]
	if err := e.playUntil(ctx, func() bool { return host.Stats().ServerConnected }); err != nil {
		return "", err
	}
	for _, name := range names[1:] {
		if err := e.arrive(name, e.join); err != nil {
			return "", err
		}
	}
	if err := e.playUntil(ctx, func() bool { return len(host.Members()) == len(names) && host.unpacked() }); err != nil {
		return "", err
	}
	if err := host.dawn(); err != nil {
		return "", err
	}
	if err := e.playUntil(ctx, host.dusk); err != nil {
		return "", err
	}
	return host.report(), host.SaveFile(e.savePath())
}

func (e *evening) savePath() string { return filepath.Join(e.folder, "camp.world") }

// arrive starts a player's game. Its key is what the world knows it by, so that is kept between evenings.
func (e *evening) arrive(name string, start func(peer.Config) (*peer.Peer, error)) error {
	key, err := peer.KeyFile(filepath.Join(e.folder, name+".pem"))
	if err != nil {
		return err
	}
	p, err := start(peer.Config{Name: name, Key: key, Build: "campaign 1", Loopback: true})
	if err != nil {
		return err
	}
	e.campers = append(e.campers, &camper{Peer: p, name: name})
	return nil
}

// host loads the world, or begins one, and opens it to the others.
func (e *evening) host(cfg peer.Config) (*peer.Peer, error) {
	p, err := peer.LoadFile(e.savePath(), cfg)
	if errors.Is(err, fs.ErrNotExist) {
		p, err = peer.Offline(cfg)
	}
	if err != nil {
		return nil, err
	}
	if err := p.Open(e.url); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (e *evening) join(cfg peer.Config) (*peer.Peer, error) { return peer.Connect(e.url, cfg) }

func (e *evening) playUntil(ctx context.Context, done func() bool) error {
	frames := time.NewTicker(time.Second / 60)
	defer frames.Stop()
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-frames.C:
		}
		for _, c := range e.campers {
			c.Update()
			if c.State() == peer.Connecting {
				continue
			}
			if err := errors.Join(c.Err(), c.frame()); err != nil {
				return err
			}
		}
	}
	return nil
}
