package stdio

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/dunlin/dunlin/peer"
)

// MaxLine is the longest request, in bytes.
const MaxLine = 16 << 20

// request is the fields of every op. A pointer is nil if its field was left out.
type request struct {
	Op  string          `json:"op"`
	Req json.RawMessage `json:"req"`

	Entity     *peer.Entity    `json:"entity"`
	Epoch      *peer.Epoch     `json:"epoch"`
	Components json.RawMessage `json:"components"` // an object, or for remove a list
	Streamed   json.RawMessage `json:"streamed"`
	Physics    json.RawMessage `json:"physics"`
	Position   []*float64      `json:"position"`
	Ops        []request       `json:"ops"`
	Reads      []reading       `json:"reads"`

	Confirmed json.RawMessage `json:"confirmed"`
	Expect    []expectation   `json:"expect"`
	Key       *string         `json:"key"`
	Call      string          `json:"call"`
	// confirming marks an op inside a confirm.
	confirming bool

	Counters map[string]int64 `json:"counters"`
	Map      string           `json:"map"`
	Entries  []entry          `json:"entries"`

	Policy         string  `json:"policy"`
	Kind           string  `json:"kind"`
	Focus          bool    `json:"focus"`
	DestroyOnLeave *bool   `json:"destroy_on_leave"`
	Scope          *string `json:"scope"`

	Peer     *peer.Domain    `json:"peer"`
	Data     json.RawMessage `json:"data"`
	Channel  string          `json:"channel"`
	Delivery string          `json:"delivery"`
	Priority int             `json:"priority"`
	Tick     *peer.Tick      `json:"tick"`
	ID       uint64          `json:"id"`
	Reason   string          `json:"reason"`

	Parent *peer.Entity `json:"parent"`
	With   string       `json:"with"`
	Near   []*float64   `json:"near"`
	Radius *float64     `json:"radius"`

	Player peer.PlayerID     `json:"player"`
	Name   *string           `json:"name"`
	Meta   map[string]string `json:"meta"`

	On   *bool  `json:"on"`
	Ban  bool   `json:"ban"`
	Path string `json:"path"`
	Held bool   `json:"held"`
	URL  string `json:"url"`

	Server   string          `json:"server"`
	Code     string          `json:"code"`
	Password string          `json:"password"`
	OwnerKey string          `json:"owner_key"`
	Settings json.RawMessage `json:"settings"`
	Filter   json.RawMessage `json:"filter"`
	Change   json.RawMessage `json:"change"`
}

// parse reads a request. Even on an error it gives req, if it can find one.
func parse(line []byte) (r request, err error) {
	switch {
	case len(line) > MaxLine:
		err = fmt.Errorf("%w: a line may have at most %d MiB", peer.ErrTooLarge, MaxLine>>20)
	case !utf8.Valid(line):
		return r, errors.New("the line is not UTF-8")
	case !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")):
		return r, errors.New("a line must be one JSON object")
	default:
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		err = Explain(decoder.Decode(&r))
		if err == nil && len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0 {
			err = errors.New("there is more on the line than one JSON object")
		}
	}
	if err != nil {
		return request{Req: findReq(line)}, err
	}
	return r, nil
}

// findReq reads an object that may be broken or cut short, as far as its req.
func findReq(line []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(line))
	_, err := decoder.Token()
	for err == nil {
		var key json.Token
		var value json.RawMessage
		key, err = decoder.Token()
		if err == nil {
			err = decoder.Decode(&value)
		}
		if err == nil && key == "req" {
			return value
		}
	}
	return nil
}

// Explain words a decoding error for someone who has never seen the Go types.
func Explain(err error) error {
	if err == nil {
		return nil
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	want := "a whole number in range"
	switch kind := wrong.Type.Kind(); kind { //nolint:exhaustive // the rest are integers
	case reflect.String, reflect.Bool:
		want = "a " + kind.String()
	case reflect.Float64:
		want = "a number"
	case reflect.Slice:
		want = "a list"
	case reflect.Struct, reflect.Map:
		want = "an object"
	}
	return fmt.Errorf("%q: got %.40s, want %s", wrong.Field, wrong.Value, want)
}

func (r *request) missing(field string) error { return fmt.Errorf("%s needs %q", r.Op, field) }

// on is the "on" field, which is true unless it says otherwise.
func (r *request) on() bool { return r.On == nil || *r.On }
