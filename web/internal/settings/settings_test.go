package settings_test

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/web/internal/settings"
)

func TestEverySettingOfAPeerCanBeGivenByAPage(t *testing.T) {
	declarations, err := os.ReadFile("../../dunlin.d.ts")
	if err != nil {
		t.Fatal(err)
	}
	byKind := map[reflect.Kind]string{reflect.Bool: `true`, reflect.String: `"a"`, reflect.Map: `{"a":"b"}`}
	byName := map[string]string{
		"Topology": `"star"`, "Fallback": `"sleep"`, "ICEServers": `[{"urls":["stun:a"]}]`, "Key": "[" + strings.Repeat("1,", 31) + "1]",
	}
	for field := range reflect.TypeFor[peer.Config]().Fields() {
		// A page has one way to signal and to link, and log stands for the logger.
		if field.Type.Kind() == reflect.Interface || field.Name == "Logger" {
			continue
		}
		if !regexp.MustCompile(`(?im)^  ` + field.Name + `\?[:(]`).Match(declarations) {
			t.Errorf("dunlin.d.ts has no option for %s", field.Name)
		}
		if field.Type.Kind() == reflect.Func {
			continue
		}
		config, err := settings.Parse(fmt.Sprintf(`{%q:%s}`, field.Name, cmp.Or(byName[field.Name], byKind[field.Type.Kind()], "7")))
		got := reflect.ValueOf(config).FieldByName(field.Name)
		if d, isDuration := got.Interface().(time.Duration); err != nil || got.IsZero() || isDuration && d != 7*time.Millisecond {
			t.Errorf("%s became %v, %v", field.Name, got, err)
		}
	}
}

func TestABadOptionIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"nam":"Ada"}`: `"nam"`, `{"tickRate":"60"}`: "TickRate", `{"topology":"ring"}`: "want partial", `{"key":[1]}`: "32 bytes",
	} {
		if _, err := settings.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
