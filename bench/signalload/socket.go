package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	opText = 0x81
	opPing = 0x89
	opPong = 0x8a
)

// socket is the least of a WebSocket client. The generator shares its cores with
// the server, so what it spends on a frame is taken from what it measures.
type socket struct {
	conn net.Conn
	in   *bufio.Reader
	id   string
}

func dial(ctx context.Context, addr, room string, buffer int) (*socket, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &socket{conn: conn, in: bufio.NewReaderSize(conn, buffer)}
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	if err := s.handshake(addr, room); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("join %s: %w", room, err)
	}
	return s, conn.SetDeadline(time.Time{})
}

func (s *socket) handshake(addr, room string) error {
	fmt.Fprintf(s.conn, "GET /%s HTTP/1.1\r\nHost: %s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"+
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: c2lnbmFsbG9hZCBub25jZQ==\r\n\r\n", room, addr)
	response, err := http.ReadResponse(s.in, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		return fmt.Errorf("HTTP %s", response.Status)
	}
	frame, err := s.read()
	if err != nil {
		return err
	}
	var greeting struct{ IDAssigned string }
	err = json.Unmarshal(frame, &greeting)
	s.id = greeting.IDAssigned
	return err
}

// read returns the next text frame, which is valid until the next read.
func (s *socket) read() ([]byte, error) {
	for {
		header, err := s.take(2)
		if err != nil {
			return nil, err
		}
		op, size := header[0], int(header[1])
		if size == 126 {
			if header, err = s.take(2); err != nil {
				return nil, err
			}
			size = int(binary.BigEndian.Uint16(header))
		}
		payload, err := s.take(size)
		switch {
		case err != nil || op == opText:
			return payload, err
		case op != opPing:
			return nil, fmt.Errorf("frame of type %#x: %w", op, io.ErrUnexpectedEOF)
		}
		if _, err := s.conn.Write(frame(opPong, payload)); err != nil {
			return nil, err
		}
	}
}

func (s *socket) take(n int) ([]byte, error) {
	data, err := s.in.Peek(n)
	_, _ = s.in.Discard(len(data))
	return data, err
}

// frame masks with zeros. That costs the server the same, and lets a timestamp
// be written into a finished frame.
func frame(op byte, payload []byte) []byte {
	const masked = 0x80
	f := []byte{op, masked | byte(len(payload))}
	if len(payload) >= 126 {
		f = binary.BigEndian.AppendUint16([]byte{op, masked | 126}, uint16(len(payload)))
	}
	return append(append(f, 0, 0, 0, 0), payload...)
}
