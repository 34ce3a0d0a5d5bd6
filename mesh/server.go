package mesh

import (
	"encoding/json"
	"math/rand/v2"
	"time"
)

// maxRedial is below the time for which a restarted server has newcomers wait for members.
const maxRedial = 2 * time.Second

// Greeting is what Dunlin's signal server says as a socket opens. Any other server's is zero.
type Greeting struct {
	// Subject is who the server takes this peer for.
	Subject string
	// Capacity, unless zero, is the size of the lobby or the match.
	Capacity int
	// Settling, unless zero, is for how much longer a server that has just
	// started expects the members of running rooms to be redialling.
	Settling time.Duration
}

// server keeps a socket open to the signal server, which the mesh needs only to meet strangers.
type server struct {
	net  Network
	rand *rand.Rand

	wanted, dialling bool
	dialledAt        time.Duration
	redial           backoff
	// id is this peer's socket, or empty while there is none.
	id       string
	greeting Greeting
	// roundTrip is judged from the dial, and heardAt is when the server last sent anything.
	roundTrip, heardAt time.Duration

	// failure is why the last socket or dial ended. If refused, the server will not have this peer back.
	failure error
	refused bool
}

func (s *server) connect() { s.wanted, s.refused, s.redial = true, false, backoff{} }

// tend dials if there is no socket, and it is time.
func (s *server) tend(now time.Duration) {
	if s.wanted && !s.dialling && s.id == "" && s.redial.ready(now) {
		s.dialling, s.dialledAt = true, now
		s.net.Dial()
	}
}

func (s *server) opened(now time.Duration, id string) {
	// A dial takes two round trips, or three with TLS.
	s.dialling, s.id, s.greeting, s.roundTrip, s.heardAt = false, id, Greeting{}, (now-s.dialledAt)/2, now
}

// closed takes in the end of a socket or a dial, and reports whether that was the very first dial.
func (s *server) closed(now time.Duration, err error, final bool) (first bool) {
	first = s.id == "" && s.redial.failures == 0
	if s.id != "" && now-s.dialledAt > maxRedial {
		s.redial = backoff{}
	}
	s.dialling, s.id, s.failure = false, "", err
	s.redial.fail(now, s.rand, 250*time.Millisecond, maxRedial)
	if final {
		s.wanted, s.refused = false, true
	}
	return first
}

// tell sends a step to another socket, if this peer has one.
func (s *server) tell(socket string, st step) {
	if data, err := json.Marshal(envelope{&st}); err == nil && s.id != "" {
		s.net.Tell(socket, data)
	}
}
