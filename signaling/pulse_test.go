package signaling

import "testing"

func TestWhenAPulseAsksAndGivesUp(t *testing.T) {
	// A tick is h if the server was heard and s if a signal was sent. Its outcome
	// is ? for a question and x for giving up.
	for ticks, want := range map[string]string{
		"....h...h...": "...?...?...?",
		"........":     "...?...x",
		"s....":        "?...x",
		"ssssh":        "?...?",
		"shs....":      "?.?...x",
	} {
		p, got := pulse{patience: ticksPerKeepAlive}, []byte(nil)
		for _, tick := range ticks {
			switch ask, dead := p.tick(tick == 'h', tick == 's'); {
			case dead:
				got = append(got, 'x')
			case ask:
				got = append(got, '?')
			default:
				got = append(got, '.')
			}
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", ticks, got, want)
		}
	}
}
