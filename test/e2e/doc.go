// Package e2e tests the commands as installed programs, on real WebRTC over
// loopback. The tests that need Chromium, Firefox or Node run only with the
// browser tag, and .ci/web installs what they need:
//
//	go test -tags browser -run 'Browser|Package' ./test/e2e
package e2e
