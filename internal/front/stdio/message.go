package stdio

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// defaultChannel carries the messages that name no channel.
const defaultChannel = "default"

var deliveries = map[string][]peer.ChannelOption{
	"": nil, "reliable": nil, "unreliable": {peer.Unreliable}, "latest": {peer.LatestOnly},
}

func (r *request) channel() string { return cmp.Or(r.Channel, defaultChannel) }

// message returns r's data, and the plain channel that would carry it.
func (r *request) message() (channel peer.Channel[peer.Raw], data peer.Raw, err error) {
	options, ok := deliveries[r.Delivery]
	if !ok {
		return channel, nil, fmt.Errorf("unknown delivery %.40q; want reliable, unreliable or latest", r.Delivery)
	}
	if r.Data == nil {
		return channel, nil, r.missing("data")
	}
	channel = peer.NewChannel[peer.Raw](r.channel(), append([]peer.ChannelOption{peer.Priority(r.Priority)}, options...)...)
	if r.Tick != nil {
		channel = channel.At(*r.Tick)
	}
	data, err = cborjson.FromJSON(r.Data)
	return channel, data, err
}

func sendMessage(p *peer.Peer, r request) (wait, error) {
	channel, data, err := r.message()
	switch {
	case err != nil:
		return wait{}, err
	case (r.Entity == nil) == (r.Peer == nil):
		return wait{}, errors.New(`send needs either "entity" or "peer"`)
	case r.Peer != nil:
		return waitFor(channel.Send(p, *r.Peer, data), nil), nil
	case r.Tick != nil || r.Priority != 0 || deliveries[r.Delivery] != nil:
		return wait{}, errors.New(`a message to an entity is always reliable, and takes no "tick" or "priority"`)
	}
	answer := peer.NewMethod[peer.Raw, peer.Raw](r.channel()).Send(p, *r.Entity, data)
	return waitFor(answer.Call, func() (result fields) {
		if raw := answer.Value(); len(raw) > 0 {
			result.Data = cborjson.ToJSON(raw)
		}
		return result
	}), nil
}

func broadcast(p *peer.Peer, r request) error {
	channel, data, err := r.message()
	if err != nil {
		return err
	}
	return channel.Broadcast(p, data)
}
