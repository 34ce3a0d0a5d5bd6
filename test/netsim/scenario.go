package netsim

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/engine"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
	"github.com/dunlin/dunlin/test/netsim/internal/swarm"
)

//go:embed scenarios/*.yaml
var builtins embed.FS

// ErrScenario matches every error that is the scenario's own fault.
var ErrScenario = errors.New("bad scenario")

type badScenario struct{ error }

func (e badScenario) Unwrap() []error { return []error{e.error, ErrScenario} }

// Scenario is a room, its network, its workload and its faults. It never changes.
type Scenario struct{ s *scenario.Scenario }

// Builtins returns the names of the built-in scenarios, in order.
func Builtins() []string {
	files, _ := builtins.ReadDir("scenarios") // it is embedded
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".yaml")
	}
	return names
}

// Schema returns the JSON Schema of a scenario file.
func Schema() []byte { return scenario.Schema() }

// Load returns a built-in scenario, the scenario of a swarm's seed such as
// "swarm-17", or else the one in a YAML or JSON file.
func Load(name string) (*Scenario, error) {
	if slices.Contains(Builtins(), name) {
		data, _ := builtins.ReadFile(path.Join("scenarios", name+".yaml")) // it is listed
		return Parse(name, data)
	}
	if digits, ok := strings.CutPrefix(name, "swarm-"); ok {
		if seed, err := strconv.ParseUint(digits, 10, 64); err == nil {
			return Random(seed), nil
		}
	}
	data, err := readUpTo(name, scenario.MaxFileSize+1)
	if errors.Is(err, fs.ErrNotExist) && path.Ext(name) == "" && path.Dir(name) == "." {
		err = fmt.Errorf("%s: no such file or built-in scenario%s", name, scenario.Suggest(name, Builtins()))
	}
	if err != nil {
		return nil, badScenario{err}
	}
	return Parse(name, data)
}

func readUpTo(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Parse reads a scenario in YAML or JSON. The file's name goes into errors, and
// is the scenario's name unless it has its own.
func Parse(file string, data []byte) (*Scenario, error) {
	s, err := scenario.Parse(file, data)
	if err != nil {
		return nil, badScenario{err}
	}
	return checked(s)
}

func checked(s *scenario.Scenario) (*Scenario, error) {
	err := s.Check()
	if s.Peers == 0 {
		err = s.Errorf(&s.Origin, "peers", "is missing; say how many there are, such as \"peers: 8\"")
	}
	if err == nil {
		err = engine.Refuse(s, false)
	}
	if err != nil {
		return nil, badScenario{err}
	}
	return &Scenario{s}, nil
}

// Random returns the scenario that a swarm draws from a seed.
func Random(seed uint64) *Scenario { return &Scenario{swarm.Draw(seed)} }

// Name is what reports call the scenario.
func (s *Scenario) Name() string { return s.s.Name }

// Description is a line on what the scenario tries.
func (s *Scenario) Description() string { return s.s.Description }

// Peers is how many peers the scenario starts with.
func (s *Scenario) Peers() int { return s.s.Peers }

// Duration is how long its workload runs.
func (s *Scenario) Duration() time.Duration { return s.s.Duration }

// YAML returns a file that [Parse] reads as the same scenario.
func (s *Scenario) YAML() []byte { return s.s.YAML() }

// Changes replace parts of a scenario. What is left zero stays as it is.
type Changes struct {
	Seed  *uint64
	Peers int
	// Topology is "partial", "full" or "star".
	Topology string
}

// With returns a changed copy of the scenario.
func (s *Scenario) With(c Changes) (*Scenario, error) {
	changed := *s.s
	changed.Events = slices.Clone(changed.Events)
	if c.Seed != nil {
		changed.Seed = *c.Seed
	}
	var err error
	if c.Peers != 0 {
		err = changed.Set("peers", strconv.Itoa(c.Peers))
	}
	if c.Topology != "" && err == nil {
		err = changed.Set("topology", c.Topology)
	}
	if err != nil {
		return nil, badScenario{err}
	}
	return checked(&changed)
}
