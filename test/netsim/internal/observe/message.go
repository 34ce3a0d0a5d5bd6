package observe

// MessageSent counts a call or a reliable message.
func (o *Observer) MessageSent() { o.report.Messages.Sent++ }

// MessagesLost counts some that were neither delivered nor reported.
func (o *Observer) MessagesLost(n, peer int, format string, args ...any) {
	o.report.Messages.Lost += n
	o.Fail("messages.lost", peer, format, args...)
}

// MessageOutOfOrder counts one that a game saw too early, or twice.
func (o *Observer) MessageOutOfOrder(peer int, format string, args ...any) {
	o.report.Messages.OutOfOrder++
	o.Fail("messages.out_of_order", peer, format, args...)
}
