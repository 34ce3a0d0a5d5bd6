// Package api checks the exported API against baseline.txt, which lists all that releases have promised.
package api
