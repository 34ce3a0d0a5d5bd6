package server

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/dunlin/dunlin/internal/platform/atomicfile"
)

// sealer lets clients hold the server's state for it: what it seals, only a
// server with the same secret can read or have made.
type sealer struct{ key []byte }

func newSealer(secret string) *sealer {
	// Any player can get a ticket to test guesses against, so make guesses slow.
	key, err := pbkdf2.Key(sha256.New, secret, []byte("dunlin tickets"), 50_000, sha256.Size)
	if err != nil {
		panic(err) // the lengths are constant and valid
	}
	return &sealer{key}
}

// digest is a keyed hash of parts, none of which but the last may hold a NUL.
func (s *sealer) digest(parts ...string) []byte {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(strings.Join(parts, "\x00")))
	return mac.Sum(nil)
}

type envelope[T any] struct {
	_       struct{} `cbor:",toarray"`
	Expires int64
	Value   T
}

// seal encrypts value for one purpose and one lobby, until it expires.
func seal[T any](s *sealer, purpose, code string, value T, expires time.Time) string {
	plain, err := cbor.Marshal(envelope[T]{Expires: expires.UnixMilli(), Value: value})
	if err != nil {
		panic(err) // its types are all plain
	}
	aead, _ := chacha20poly1305.NewX(s.digest(purpose, code)) // a digest is the size of a key
	nonce := make([]byte, aead.NonceSize())
	rand.Read(nonce)
	return base64.RawURLEncoding.EncodeToString(aead.Seal(nonce, nonce, plain, nil))
}

// unseal reports false for what is forged, expired, or meant for something else.
func unseal[T any](s *sealer, purpose, code, sealed string, now time.Time) (T, bool) {
	var e envelope[T]
	aead, _ := chacha20poly1305.NewX(s.digest(purpose, code))
	raw, err := base64.RawURLEncoding.DecodeString(sealed)
	if err != nil || len(raw) < aead.NonceSize() {
		return e.Value, false
	}
	plain, err := aead.Open(nil, raw[:aead.NonceSize()], raw[aead.NonceSize():], nil)
	ok := err == nil && cbor.Unmarshal(plain, &e) == nil && now.UnixMilli() < e.Expires
	return e.Value, ok
}

// secret falls back on one that dies with the process. That fails closed:
// after a restart the old tickets open nothing.
func (s *Server) secret() string {
	if s.config.Secret != "" {
		return s.config.Secret
	}
	err := errors.New("no secret is set")
	if path := s.config.SecretFile; path != "" {
		var secret string
		secret, err = keepSecret(path)
		if err == nil {
			s.log.Info("sealing lobby tickets with a saved secret", "file", path)
			return secret
		}
	}
	s.log.Warn("lobby tickets will not outlive this process", "err", err)
	return rand.Text()
}

// keepSecret reads the secret in a file, and first makes one if there is none.
func keepSecret(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createSecret(path)
		if err == nil || errors.Is(err, fs.ErrExist) {
			content, err = os.ReadFile(path)
		}
	}
	secret := strings.TrimSpace(string(content))
	if err == nil && secret == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return secret, err
}

func createSecret(path string) error {
	return atomicfile.Create(path, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, rand.Text())
		return err
	})
}
