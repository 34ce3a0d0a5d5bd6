package stream

// forecast extrapolates a component from its samples in two baselines. With one alone, it stands still.
type forecast struct {
	newer, older sample
	// ahead is the ticks from the newer to the forecast, and apart those from the older to the newer, or zero.
	ahead, apart int64
}

// from sets the forecast up, and reports false if the places cannot be what a writer meant. older may be nowhere.
func (f *forecast) from(key slotKey, tick uint16, newer, older place) bool {
	if !newer.unpack(key, &f.newer) {
		return false
	}
	f.ahead, f.apart = int64(int16(tick-newer.baseline.tick)), 0
	if older.baseline == nil {
		return f.ahead >= 0
	}
	f.apart = int64(int16(newer.baseline.tick - older.baseline.tick))
	return f.ahead >= 0 && f.apart > 0 && older.unpack(key, &f.older) && f.older.sameShape(&f.newer)
}

// at returns the forecast of the ith number. It uses integers alone, so every machine gets the same.
func (f *forecast) at(i int) int64 {
	n := int64(f.newer.numbers[i])
	if f.apart == 0 {
		return n
	}
	moved := 2 * (n - int64(f.older.numbers[i])) * f.ahead
	if moved < 0 {
		return n + (moved-f.apart)/(2*f.apart)
	}
	return n + (moved+f.apart)/(2*f.apart)
}
