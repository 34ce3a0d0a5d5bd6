// Package e2e tests the commands as installed programs, on real WebRTC over
// loopback. The tests that need Chromium run only with the browser tag:
//
//	go test -tags browser -run Browser ./test/e2e
package e2e
