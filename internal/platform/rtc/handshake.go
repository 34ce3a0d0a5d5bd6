package rtc

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/dunlin/dunlin/mesh"
)

// handshake is one exchange of descriptions and candidates. There is no
// renegotiation: a link that needs one is replaced.
type handshake struct {
	config   Config
	conn     *conn
	offering bool
	emit     func(mesh.Signal)

	mine, theirs string   // DTLS fingerprints, empty until described
	early        []string // candidates that came before the description
	candidates   int
}

func (h *handshake) start() error {
	if !h.offering {
		return nil
	}
	return h.describe(mesh.Offer)
}

func (h *handshake) describe(kind mesh.SignalKind) error {
	sdp, err := h.conn.describe(kind)
	if err == nil {
		h.mine, err = fingerprint(sdp)
	}
	if err != nil {
		return fmt.Errorf("make a description: %w", err)
	}
	h.emit(mesh.Signal{Kind: kind, Text: sdp})
	return nil
}

func (h *handshake) apply(signal mesh.Signal) error {
	switch {
	case signal.Kind == mesh.Candidate:
		h.consider(signal.Text)
	case h.theirs != "":
		// A duplicate, which signaling over a mesh can produce.
	case h.offering && signal.Kind == mesh.Answer, !h.offering && signal.Kind == mesh.Offer:
		if err := h.accept(signal); err != nil {
			return err
		}
	default:
		return errors.New("both ends took the same side of the handshake")
	}
	if h.theirs != "" {
		for _, candidate := range h.early {
			// One unusable candidate does not spoil the others.
			if err := h.conn.addCandidate(candidate); err != nil {
				h.config.Logger.Debug("skipped an ICE candidate", "err", err)
			}
		}
		h.early = nil
	}
	return nil
}

func (h *handshake) consider(candidate string) {
	if h.candidates < maxCandidates && h.config.allows(candidate) {
		h.candidates++
		h.early = append(h.early, candidate)
	}
}

func (h *handshake) accept(description mesh.Signal) (err error) {
	var inline []string
	description.Text, inline = inlineCandidates(description.Text)
	for _, candidate := range inline {
		h.consider(candidate)
	}
	h.theirs, err = fingerprint(description.Text)
	if err == nil {
		err = h.conn.accept(description)
	}
	if err != nil {
		return fmt.Errorf("bad description from the other end: %w", err)
	}
	if h.offering {
		return nil
	}
	return h.describe(mesh.Answer)
}

// binding names this DTLS session. Every connection has a fresh certificate, so
// a signature over the binding is of no use on another link.
func (h *handshake) binding() []byte {
	sum := sha256.Sum256([]byte(min(h.mine, h.theirs) + "\n" + max(h.mine, h.theirs)))
	return sum[:]
}

// fingerprint returns a description's one DTLS fingerprint. If there could be
// two, DTLS might check one while the binding covered the other.
func fingerprint(sdp string) (string, error) {
	var found string
	for _, rest := range strings.Split(strings.ToLower(sdp), "fingerprint:")[1:] {
		line, _, _ := strings.Cut(rest, "\n")
		line = strings.TrimSpace(line)
		if line == "" || found != "" && line != found {
			return "", errors.New("it has conflicting DTLS fingerprints")
		}
		found = line
	}
	if found == "" {
		return "", errors.New("it has no DTLS fingerprint")
	}
	return found, nil
}
