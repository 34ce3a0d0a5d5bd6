package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Token is what an access token says. On the wire it is a JWT signed with
// HS256, with the claims sub, room, aud and exp, so any backend can mint one.
type Token struct {
	// Subject names the player, who gets one seat in a room. A token without one
	// can be shared by any number of guests.
	Subject string
	// Room, if not empty, is the one room or lobby code that the token opens.
	Room string
	// Expires is when it stops opening sockets. Those already open stay so.
	Expires time.Time
	// Audience is the server's Config.TokenAudience, if it has one.
	Audience string
}

type claims struct {
	jwt.RegisteredClaims
	Room string `json:"room,omitempty"`
}

const (
	maxSubject      = 128
	defaultAudience = "dunlin"
	// tokenLeeway allows for the clock of whoever minted a token.
	tokenLeeway = 5 * time.Second
)

// Sign mints the token for servers whose Config.TokenSecret is secret.
func (t Token) Sign(secret string) (string, error) {
	if secret == "" {
		return "", errors.New("a token needs a secret")
	}
	if err := checkSubject(t.Subject); err != nil {
		return "", err
	}
	c := claims{jwt.RegisteredClaims{Subject: t.Subject, ExpiresAt: jwt.NewNumericDate(t.Expires)}, t.Room}
	if t.Audience != "" {
		c.Audience = jwt.ClaimStrings{t.Audience}
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString([]byte(secret))
}

func checkSubject(subject string) error {
	if len(subject) > maxSubject || strings.HasPrefix(subject, guestPrefix) {
		return fmt.Errorf("a subject is at most %d bytes, and does not start with %q", maxSubject, guestPrefix)
	}
	return nil
}

// authenticate returns the subject of the request's token, which is empty for
// a guest. room is where the request leads, or empty if to no room.
func (s *Server) authenticate(r request, room string) (string, error) {
	c, err := s.readToken(r)
	if err == nil && c.Room != "" && c.Room != room {
		err = refusal(http.StatusForbidden, "wrong_room", "the token is for another room")
	}
	return c.Subject, err
}

func (s *Server) readToken(r request) (claims, error) {
	unauthorized := func(code, message string) (claims, error) {
		return claims{}, refusal(http.StatusUnauthorized, code, message)
	}
	raw := r.URL.Query().Get("token")
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		raw = rest
	}
	if s.config.TokenSecret == "" || raw == "" && s.config.AllowGuests {
		return claims{}, nil
	}
	if raw == "" {
		return unauthorized("token_required", "this server needs an access token")
	}
	var c claims
	_, err := jwt.ParseWithClaims(raw, &c,
		func(*jwt.Token) (any, error) { return []byte(s.config.TokenSecret), nil },
		jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired(), jwt.WithLeeway(tokenLeeway))
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return unauthorized("token_expired", "the access token has expired")
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return unauthorized("bad_token", "the access token has no exp claim")
	case err != nil:
		return unauthorized("bad_token", "the access token is not valid")
	}
	// A backend may sign other services' tokens with the same secret (RFC 7519, 4.1.3).
	audience := cmp.Or(s.config.TokenAudience, defaultAudience)
	if (len(c.Audience) > 0 || s.config.TokenAudience != "") && !slices.Contains(c.Audience, audience) {
		return unauthorized("bad_token", fmt.Sprintf("the access token's aud claim does not name %q", audience))
	}
	if err := checkSubject(c.Subject); err != nil {
		return unauthorized("bad_token", err.Error())
	}
	return c, nil
}

func originAllowed(origin string, allowed []string) bool {
	origin = strings.ToLower(origin)
	return origin == "" || len(allowed) == 0 || slices.ContainsFunc(allowed, func(pattern string) bool {
		pattern = strings.ToLower(strings.TrimSuffix(pattern, "/"))
		if scheme, domain, wild := strings.Cut(pattern, "://*."); wild {
			return strings.HasPrefix(origin, scheme+"://") && strings.HasSuffix(origin, "."+domain)
		}
		return origin == pattern || pattern == "*"
	})
}
