// Package machine says what a measurement ran on, and what it cost.
package machine

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"syscall"
	"time"
)

// Describe names the processor, the system and the Go release.
func Describe() string {
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if found := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); found != nil {
		model = string(found[1])
	}
	return fmt.Sprintf("%d cores of %s, %s, %s", runtime.NumCPU(), model, runtime.GOOS, runtime.Version())
}

// CPU returns the processor time that this process has used.
func CPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Cost is what a run took. Wall time far above CPU time means that it waited, or shared its core.
type Cost struct{ Wall, CPU time.Duration }

// Stopwatch starts to measure this process, and returns the function that reads it.
func Stopwatch() func() Cost {
	start, cpu := time.Now(), CPU()
	return func() Cost { return Cost{time.Since(start), CPU() - cpu} }
}

func (c Cost) String() string {
	return fmt.Sprintf("%.1f s of wall time and %.1f s of CPU", c.Wall.Seconds(), c.CPU.Seconds())
}
