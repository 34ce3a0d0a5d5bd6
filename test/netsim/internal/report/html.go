package report

import (
	"embed"
	"errors"
	"html/template"
	"io"
)

//go:embed page
var pageFiles embed.FS

var page = template.Must(template.ParseFS(pageFiles, "page/report.html"))

// WriteHTML writes one page that needs no other file and no network.
func (r *Report) WriteHTML(w io.Writer) error {
	if r.History == nil {
		return errors.New("the run kept no history for a page")
	}
	style, err1 := pageFiles.ReadFile("page/report.css")
	script, err2 := pageFiles.ReadFile("page/report.js")
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	return page.Execute(w, struct {
		*Report
		Facts   [][2]string
		Timings []timing
		Style   template.CSS
		Script  template.JS
	}{r, r.facts(), r.timings(), template.CSS(style), template.JS(script)}) //nolint:gosec // both are this package's own files
}
