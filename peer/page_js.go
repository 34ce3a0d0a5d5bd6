package peer

import "syscall/js"

// leaveWithPage ties the peer to the life of the page that runs it, and returns what undoes that.
func (p *Peer) leaveWithPage() (undo func()) {
	document := js.Global().Get("document")
	if document.IsUndefined() {
		return func() {} // Node and workers have no page, and their timers run on time.
	}
	var clock hiddenClock
	clock.follow(document)
	stopWatching := listenTo(document, "visibilitychange", func(js.Value) { clock.follow(document) })
	stopHearing := listenTo(js.Global(), "pagehide", func(event js.Value) {
		if p.pageHidden(event.Get("persisted").Truthy()) {
			reloadWhenShown()
		}
	})
	return func() {
		stopHearing()
		stopWatching()
		clock.stop()
	}
}

// reloadWhenShown makes Back start the page afresh, as if the browser had not cached it with a peer that has quit.
// The listener is not Go's, since the game may close its peer, and end, before the page is frozen.
func reloadWhenShown() {
	location := js.Global().Get("location")
	js.Global().Call("addEventListener", "pageshow", location.Get("reload").Call("bind", location))
}

// pageHidden is the page's last turn, in which no answer can come, so everything is sent at once. It reports whether the peer quit.
//
// With a key, a reloaded page is the same player, so it only drops out, and keeps its seat and its entities. With none
// it leaves, or the others would keep a seat for a player who cannot come back. If there are no others and the browser
// means to cache the page, nobody is kept waiting, and Back wakes this very peer with its world.
func (p *Peer) pageHidden(cached bool) (quit bool) {
	// Wasm has one thread, so the game's goroutine is at rest whenever this runs.
	now := p.driver.Lock()
	defer p.driver.Unlock()
	if p.frame.attempts == 0 {
		p.endFrame(now)
	}
	playing := !p.leaving && p.state != Closed
	if playing && (p.cfg.Key != nil || cached && len(p.Members()) <= 1) {
		p.node.StepAway(now)
		return false
	}
	p.leaving = true
	p.node.Quit(now)
	return playing
}

// hiddenClock keeps Go's timers on time while the tab is hidden. A browser runs a hidden page's timers once a
// second, or once a minute, so the peer would miss its own deadlines and its neighbours' too. A worker's timers
// are not slowed, and each message from one enters Go, which then runs all that is due.
type hiddenClock struct {
	worker      js.Value
	stopHearing func() // nil unless the worker runs
}

const hiddenClockScript = "setInterval(() => postMessage(0), 20)"

func (c *hiddenClock) follow(document js.Value) {
	c.stop()
	if document.Get("hidden").Truthy() {
		c.start()
	}
}

func (c *hiddenClock) start() {
	// A page's security policy may forbid the worker. Each packet that arrives still does the timers' work.
	defer func() { _ = recover() }()
	global := js.Global()
	script := global.Get("Blob").New([]any{hiddenClockScript}, map[string]any{"type": "text/javascript"})
	url := global.Get("URL").Call("createObjectURL", script)
	defer global.Get("URL").Call("revokeObjectURL", url)
	c.worker = global.Get("Worker").New(url)
	c.stopHearing = listenTo(c.worker, "message", func(js.Value) {})
}

func (c *hiddenClock) stop() {
	if c.stopHearing != nil {
		c.stopHearing()
		c.worker.Call("terminate")
		c.stopHearing = nil
	}
}

func listenTo(target js.Value, name string, hear func(event js.Value)) (stop func()) {
	listener := js.FuncOf(func(_ js.Value, args []js.Value) any {
		hear(args[0])
		return nil
	})
	target.Call("addEventListener", name, listener)
	return func() {
		target.Call("removeEventListener", name, listener)
		listener.Release()
	}
}
