// Package htmlreport writes a report as one HTML file that needs no network:
// a memory map of each buffer, a treemap, lifetimes by step, and search.
//
// The tables are written here. The drawings are made in the browser by the
// scripts under assets, whose cost follows what is on the screen rather than
// the number of tensors.
package htmlreport

import (
	"bufio"
	"embed"
	"html/template"
	"io"

	"github.com/memgen-go/memgen/gen/internal/page"
	"github.com/memgen-go/memgen/gen/internal/report"
	"github.com/memgen-go/memgen/gen/internal/summary"
)

//go:embed assets
var assets embed.FS

// scripts are joined in this order, and share one scope.
var scripts = []string{"data.js", "tooltip.js", "memorymap.js", "lifetimes.js", "treemap.js", "search.js", "main.js"}

type document struct {
	Style  template.CSS
	Script template.JS
	Plans  []section
}

type section struct {
	Name, Package, Headline string
	Tables                  template.HTML
	Data                    planData
}

// Write writes the file.
func Write(w io.Writer, r *report.Report) error {
	layout, err := template.ParseFS(assets, "assets/report.html")
	if err != nil {
		return err
	}
	style, err := assets.ReadFile("assets/report.css")
	if err != nil {
		return err
	}
	doc := document{Style: template.CSS(style)}
	for _, name := range scripts {
		script, err := assets.ReadFile("assets/" + name)
		if err != nil {
			return err
		}
		doc.Script += template.JS(script) + "\n"
	}
	for i := range r.Plans {
		p := &r.Plans[i]
		tables := page.HTML(page.Page{Sections: summary.Tables(p)})
		doc.Plans = append(doc.Plans, section{p.Name, p.Package, summary.Headline(p), template.HTML(tables), compact(p)})
	}
	out := bufio.NewWriterSize(w, 1<<16)
	if err := layout.Execute(out, doc); err != nil {
		return err
	}
	return out.Flush()
}
