//go:build !js

package peer

// leaveWithPage has nothing to do outside a browser.
func (*Peer) leaveWithPage() (undo func()) { return func() {} }
