package peer

import "syscall/js"

// leaveWithPage makes the end of the page a polite leave, and returns what undoes that.
// A closing tab gets one turn and no answers, so everything is sent at once.
func (p *Peer) leaveWithPage() (undo func()) {
	page := js.Global()
	if page.Get("addEventListener").IsUndefined() {
		return func() {}
	}
	// Wasm has one thread, so the game's goroutine is at rest whenever this runs.
	quit := js.FuncOf(func(js.Value, []js.Value) any {
		now := p.driver.Lock()
		defer p.driver.Unlock()
		if p.frame.attempts == 0 {
			p.endFrame(now)
		}
		p.leaving = true
		p.node.Quit(now)
		return nil
	})
	page.Call("addEventListener", "pagehide", quit)
	return func() {
		page.Call("removeEventListener", "pagehide", quit)
		quit.Release()
	}
}
