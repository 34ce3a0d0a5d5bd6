// Package docs has the tests that keep the README and the manual true.
package docs
