package main

import (
	"math"
	"os"
	"runtime"
	"strings"
	"time"
)

// profileRate has a heap of 16 MB sampled about a thousand times.
const profileRate = 16 << 10

const module = "github.com/dunlin/dunlin/"

// sample is what the process holds at one moment.
type sample struct {
	at time.Duration
	// The simulator keeps a record of every peer that it has run, so its heap is told apart from Dunlin's.
	heapMB, simulatorMB     float64
	goroutines, descriptors float64
}

func takeSample(at time.Duration) (sample, error) {
	runtime.GC()
	runtime.GC() // The profile lags one collection.
	s := sample{at: at, goroutines: float64(runtime.NumGoroutine())}
	for _, r := range heapProfile() {
		if r.InUseObjects() == 0 {
			continue
		}
		chance := 1 - math.Exp(-float64(r.InUseBytes())/float64(r.InUseObjects())/profileRate)
		if mb := float64(r.InUseBytes()) / chance / 1e6; simulators(r.Stack()) {
			s.simulatorMB += mb
		} else {
			s.heapMB += mb
		}
	}
	open, err := os.ReadDir("/dev/fd")
	s.descriptors = float64(len(open))
	return s, err
}

func heapProfile() []runtime.MemProfileRecord {
	var records []runtime.MemProfileRecord
	for {
		n, ok := runtime.MemProfile(records, false)
		if ok {
			return records[:n]
		}
		records = make([]runtime.MemProfileRecord, n+n/8)
	}
}

// simulators reports whether the innermost code of ours in a stack is the
// simulator's or this command's. What a library allocates unasked counts as Dunlin's.
func simulators(stack []uintptr) bool {
	frames := runtime.CallersFrames(stack)
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if name, ours := strings.CutPrefix(frame.Function, module); ours || strings.HasPrefix(name, "main.") {
			return !ours || strings.HasPrefix(name, "test/netsim")
		}
	}
	return false
}
