// Package predict hides latency: it makes local input show at once, and remote
// movement look smooth.
package predict
