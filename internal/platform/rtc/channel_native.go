//go:build !js

package rtc

import (
	"errors"
	"io"

	"github.com/pion/webrtc/v4"
)

// channel carries datagrams in a data channel, which is all that a browser offers.
type channel struct {
	data   *webrtc.DataChannel
	stream io.ReadWriter // set by attach
}

// addChannel adds a data channel to pc, and calls opened if it comes to open.
func addChannel(pc *webrtc.PeerConnection, opened func(carrier)) error {
	// With no retransmits, pion gives up on each message as it sends it, and follows every
	// SACK with a FORWARD-TSN. Over a real round trip that doubles a packet's overhead.
	data, err := pc.CreateDataChannel(channelLabel, &webrtc.DataChannelInit{
		Negotiated: new(true), ID: new(uint16(0)), Ordered: new(false), MaxRetransmits: new(uint16(1)),
	})
	if err != nil {
		return err
	}
	data.OnOpen(func() { opened(&channel{data: data}) })
	return nil
}

// attach takes over the open channel, so that reads share one buffer.
func (c *channel) attach() (err error) {
	c.stream, err = c.data.Detach()
	return err
}

func (c *channel) read(buffer []byte) (int, error) {
	n, err := c.stream.Read(buffer)
	if errors.Is(err, io.ErrShortBuffer) {
		return 0, errOversize
	}
	return n, err
}

func (c *channel) write(packet []byte) error {
	_, err := c.stream.Write(packet)
	return err
}

func (c *channel) overhead() int { return channelOverhead }

func (c *channel) buffered() int { return int(min(c.data.BufferedAmount(), maxBuffered)) }

// finish has nothing to send: SCTP acknowledges the last datagram like any other.
func (c *channel) finish() {}

func (c *channel) finished() bool { return c.buffered() == 0 }
