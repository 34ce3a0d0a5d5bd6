// Package plot draws small SVG figures: panels side by side, under one legend.
// Every axis starts at zero.
package plot

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

const (
	width, height            = 840, 290
	left, right, top, bottom = 52, 20, 66, 46
)

// colours can be told apart with any common colour blindness.
var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"}

// Panel is one chart. A series has the same colour in every panel of a figure.
type Panel struct {
	Title, Across string
	// Groups makes it a bar chart, with a bar from each series for each group. Otherwise the series are lines over X.
	Groups []string
	X      []float64
	Series []Series
}

// Series has a value for each group or each X. A NaN leaves out a bar.
type Series struct {
	Name string
	Y    []float64
}

type canvas struct {
	bytes.Buffer
	names []string
}

// Draw returns a figure.
func Draw(panels ...Panel) []byte {
	var c canvas
	fmt.Fprintf(&c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#222">`+"\n", width, height)
	c.rect(0, 0, width, height, "#fff")
	each := float64(width) / float64(len(panels))
	for i, p := range panels {
		c.panel(p, float64(i)*each+left, each-left-right)
	}
	x := float64(left)
	for _, name := range c.names {
		c.rect(x, 12, 12, 12, c.colour(name))
		c.text(x+17, 22, "start", "", name)
		x += 40 + 6.4*float64(len(name))
	}
	c.WriteString("</svg>\n")
	return c.Bytes()
}

func (c *canvas) colour(name string) string {
	if !slices.Contains(c.names, name) {
		c.names = append(c.names, name)
	}
	return colours[slices.Index(c.names, name)%len(colours)]
}

func (c *canvas) rect(x, y, w, h float64, fill string) {
	fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`+"\n", x, y, w, h, fill)
}

func (c *canvas) text(x, y float64, anchor, attributes, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" text-anchor="%s"%s>%s</text>`+"\n", x, y, anchor, attributes, html.EscapeString(text))
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that reaches most in six steps.
func roundStep(most float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(most / 6))))
	for _, times := range []float64{1, 2, 5} {
		if 6*times*power >= most {
			return times * power
		}
	}
	return 10 * power
}

func (c *canvas) panel(p Panel, x0, w float64) {
	const floor = height - bottom
	most := 1e-3
	for _, s := range p.Series {
		for _, v := range s.Y {
			if v > most {
				most = v
			}
		}
	}
	step := roundStep(most)
	steps := math.Floor(most/step) + 1
	y := func(v float64) float64 { return floor - v/(steps*step)*(floor-top) }
	for i := range int(steps) + 1 {
		v := float64(i) * step
		c.rect(x0, y(v)-0.5, w, 1, "#ddd")
		c.text(x0-6, y(v)+4, "end", "", fmt.Sprintf("%.6g", v))
	}
	c.text(x0, top-16, "start", ` font-weight="bold"`, p.Title)
	c.text(x0+w/2, floor+36, "middle", "", p.Across)
	if p.Groups != nil {
		c.bars(p, x0, w, y)
	} else if len(p.X) > 0 {
		c.lines(p, x0, w, y)
	}
}

func (c *canvas) bars(p Panel, x0, w float64, y func(float64) float64) {
	group := w / float64(len(p.Groups))
	bar := group * 0.88 / float64(len(p.Series))
	for g, name := range p.Groups {
		start := x0 + float64(g)*group
		c.text(start+group/2, y(0)+18, "middle", "", name)
		for i, s := range p.Series {
			x, v, colour := start+group*0.06+float64(i)*bar, s.Y[g], c.colour(s.Name)
			if !math.IsNaN(v) {
				c.rect(x+1, y(v), bar-2, y(0)-y(v), colour)
				c.text(x+bar/2, y(v)-4, "middle", ` font-size="10"`, fmt.Sprintf("%.0f", v))
			}
		}
	}
}

func (c *canvas) lines(p Panel, x0, w float64, y func(float64) float64) {
	end := max(slices.Max(p.X), 1e-3)
	step := roundStep(end)
	for i := range int(end/step+0.01) + 1 {
		v := float64(i) * step
		c.text(x0+v/end*w, y(0)+18, "middle", "", fmt.Sprintf("%.6g", v))
	}
	for _, s := range p.Series {
		fmt.Fprintf(c, `<polyline fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round" points="`, c.colour(s.Name))
		for i, v := range s.Y {
			fmt.Fprintf(c, "%.1f,%.1f ", x0+p.X[i]/end*w, y(v))
		}
		c.WriteString("\"/>\n")
	}
}
