package inspect

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

//go:embed page
var sources embed.FS

// page returns the one document, with its style and scripts inlined, and a
// policy under which nothing else can run or load.
var page = sync.OnceValues(func() (html, policy string) {
	style := read("style.css")
	script := read("state.js", "draw.js", "graph.js", "map.js", "charts.js", "packets.js", "tables.js", "main.js")
	html = strings.NewReplacer(
		"<style></style>", "<style>"+style+"</style>",
		"<script></script>", `<script type="module">`+script+"</script>",
	).Replace(read("index.html"))
	return html, fmt.Sprintf("default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; style-src %s; script-src %s",
		digest(style), digest(script))
})

func servePage(w http.ResponseWriter) {
	html, policy := page()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	_, _ = io.WriteString(w, html) // it fails only if the browser has gone
}

func read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		file, err := sources.ReadFile("page/" + name)
		if err != nil {
			panic(err) // the files are embedded
		}
		text.Write(file)
	}
	// A browser hashes the text after it has normalised the line ends.
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
