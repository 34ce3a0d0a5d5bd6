package gossip

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/dunlin/dunlin/internal/core/wire"
)

// Every peer receives every transaction, and a large one is mostly the same
// names and ids over and over. So a body of more than deflateOver bytes is
// deflated, behind a byte with which no plain body starts.
const (
	deflateOver = 250
	deflated    = 0x00
)

// deflate appends data, compressed.
func deflate(w wire.Writer, data []byte) wire.Writer {
	out := bytes.NewBuffer(w)
	_ = flate.StatelessDeflate(out, data, true, nil) // A Buffer cannot fail.
	return out.Bytes()
}

// inflater reuses one decompressor, which takes longer to make than a transaction does to read.
type inflater struct {
	source bytes.Reader
	reader io.Reader
}

// inflate gives up past limit. It returns what it had inflated by then, to be charged for.
func (f *inflater) inflate(compressed []byte, limit int) ([]byte, error) {
	f.source.Reset(compressed)
	defer f.source.Reset(nil)
	if used, ok := f.reader.(flate.Resetter); !ok || used.Reset(&f.source, nil) != nil {
		f.reader = flate.NewReader(&f.source)
	}
	data, err := io.ReadAll(io.LimitReader(f.reader, int64(limit)+1))
	if err != nil || len(data) > limit {
		return data, wire.ErrMalformed
	}
	return data, nil
}

// packBody returns a transaction's body as it travels.
func packBody(body []byte) []byte {
	if len(body) > deflateOver {
		if packed := deflate(wire.Writer{deflated}, body); len(packed) < len(body) {
			return packed
		}
	}
	return body
}

// unpack fills in an entry's transaction and its size.
func (f *inflater) unpack(e *entry, packed []byte) (err error) {
	body := packed
	if len(packed) > 0 && packed[0] == deflated {
		body, err = f.inflate(packed[1:], MaxTransaction)
	}
	e.size = len(e.signed) + max(len(body)-len(packed), 0)
	if err != nil {
		return err
	}
	return e.tx.DecodeBody(body)
}
