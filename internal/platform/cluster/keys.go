package cluster

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
)

// stretch slows the guessing of a secret that a person chose.
const stretch = 50_000

// deriveKeys turns the secret into memberlist's key and the streams' TLS
// settings. Every node derives the same certificate key, so a node trusts
// exactly those that hold its own.
func deriveKeys(label, secret string) (gossip []byte, streams *tls.Config, err error) {
	root, err := pbkdf2.Key(sha256.New, secret, []byte("dunlin cluster "+label), stretch, 32)
	if err != nil {
		return nil, nil, err
	}
	keys, err := hkdf.Expand(sha256.New, root, "gossip and streams", 32+ed25519.SeedSize)
	if err != nil {
		return nil, nil, err
	}
	private := ed25519.NewKeyFromSeed(keys[32:])
	public := ed25519.PublicKey(private[ed25519.SeedSize:])
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, nil, err
	}
	return keys[:32], &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // VerifyConnection pins the key instead
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the other node has a different secret")
			}
			return nil
		},
	}, nil
}
