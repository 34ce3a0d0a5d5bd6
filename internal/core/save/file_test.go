package save_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/dunlin/dunlin/internal/core/save"
	"github.com/dunlin/dunlin/lww"
)

func TestTheFormatDoesNotChange(t *testing.T) {
	golden, err := os.ReadFile("../../../peer/testdata/version2.world")
	if err != nil {
		t.Fatal(err)
	}
	w, err := save.Read(bytes.NewReader(golden))
	if err != nil || w.Build != "1.0" || w.TickRate != 60 || w.Tick < 120 || len(w.Domains) != 1 || w.Members[0].Name != "Ada" || len(w.Entities) != 5 {
		t.Fatalf("read %+v, %v", w, err)
	}
	var again bytes.Buffer
	if err := save.Write(&again, w); err != nil || !bytes.Equal(again.Bytes(), golden) {
		t.Errorf("wrote %x, %v\nwant %x", again.Bytes(), err, golden)
	}
}

func TestAWorldThatCouldNotBeReadIsNotWritten(t *testing.T) {
	w, large := &save.World{Header: save.Header{ID: 1}}, []save.Component{{Name: "blob", Value: make([]byte, lww.MaxValue)}}
	for i := range lww.Entity(2100) {
		w.Entities = append(w.Entities, save.Entity{Entity: i + 1, Components: large})
	}
	var file bytes.Buffer
	if err := save.Write(&file, w); !errors.Is(err, save.ErrTooLarge) || file.Len() > 0 {
		t.Errorf("wrote %d bytes, and returned %v", file.Len(), err)
	}
}
