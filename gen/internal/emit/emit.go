// Package emit writes the Go code for plans.
package emit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/memgen-go/memgen/gen/internal/diag"
	"github.com/memgen-go/memgen/gen/internal/eval"
	"github.com/memgen-go/memgen/gen/internal/model"
	"github.com/memgen-go/memgen/gen/internal/source"
	"github.com/memgen-go/memgen/internal/layout"
)

// Output is what a package's generated files should be.
type Output struct {
	Files []File
	// Layouts has the layout of each plan without a config.
	Layouts map[*model.Plan]*layout.Layout
}

// File is one generated file.
type File struct {
	Path    string
	Content []byte
}

// Package generates the code for a package's plans. Problems are a diag.List.
func Package(ctx context.Context, pkg *model.Package) (Output, error) {
	output := Output{Layouts: map[*model.Plan]*layout.Layout{}}
	var problems diag.List
	var files []*file
	scopes := map[string]*packageScope{}

	for _, plan := range pkg.Broken {
		if list := (diag.List)(nil); errors.As((&planWriter{Plan: plan}).layOut(ctx), &list) {
			problems = append(problems, list...)
		}
	}

	// Tests come last, so that adding one renames nothing in the package itself.
	plans := slices.Clone(pkg.Plans)
	slices.SortStableFunc(plans, func(a, b *model.Plan) int { return testRank(a) - testRank(b) })
	for _, plan := range plans {
		p := &planWriter{Plan: plan}
		err := p.layOut(ctx)
		if list := (diag.List)(nil); errors.As(err, &list) {
			problems = append(problems, list...)
			continue
		} else if err != nil {
			return Output{}, err
		}
		if p.layout != nil {
			output.Layouts[plan] = p.layout
		}
		name := plan.Unit.Types.Name()
		if scopes[name] == nil {
			scopes[name] = &packageScope{declared: pkg.Declared, generated: map[string]bool{}}
		}
		if len(files) == 0 || files[len(files)-1].source != plan.File {
			files = append(files, newFile(plan, scopes[name]))
		}
		p.file = files[len(files)-1]
		p.plans = append(p.plans, p)
		p.declareNames(&problems)
	}
	if len(problems) > 0 {
		return output, problems.Err()
	}

	for _, f := range files {
		content, err := f.render(pkg.Sources[f.source].Constraint)
		if err != nil {
			return Output{}, err
		}
		output.Files = append(output.Files, File{source.OutputOf(f.source), content})
	}
	return output, nil
}

func testRank(plan *model.Plan) int {
	if source.IsTest(plan.File) {
		return 1
	}
	return 0
}

// planWriter writes one plan.
type planWriter struct {
	*model.Plan
	*file
	// layout is nil for a plan with a config. table is fixed if Alloc can use
	// constant offsets, and otherwise lays the plan out at start-up.
	layout     *layout.Layout
	table      layout.Spec
	fixed      bool
	placements [][]layout.Placement

	bytesName, parseName             string
	specName, describeName, keysName string
	constants                        []constant
	constantNames                    map[constantKey]string
}

func (p *planWriter) layOut(ctx context.Context) (err error) {
	p.table = p.Spec
	if p.Config != nil {
		p.placements, err = eval.Probe(p.Plan)
		return err
	}
	if p.layout, err = eval.Layout(ctx, p.Plan, eval.Input{}); err != nil {
		return err
	}
	p.placements, p.table.LiveOffsets = p.layout.Placements(), p.layout.LiveOffsets()
	if fixed, ok := p.layout.Freeze(); ok {
		p.table, p.fixed = fixed, true
	}
	return nil
}

func (f *file) render(constraint string) ([]byte, error) {
	f.out.HeaderComment(source.Header)
	if constraint != "" {
		f.out.HeaderComment("//go:build " + constraint)
	}
	// Guards go first, so that theirs is the first error of a stale file.
	f.writeGuards()
	for _, p := range f.plans {
		p.writeSize()
		p.writeConstants()
		p.writeAlloc()
		if p.Config != nil {
			p.writeReshape()
		}
		p.writeClose()
		if p.Config != nil {
			p.writeParseConfig()
		}
		if !p.fixed {
			p.writeDescribe()
		}
		p.writeSpec()
	}
	var content bytes.Buffer
	if err := f.out.Render(&content); err != nil {
		return nil, fmt.Errorf("generated code for %s does not parse, which is a bug in memgen: %w", f.source, err)
	}
	return content.Bytes(), nil
}

// declare adds a declaration under its doc comment, which is wrapped.
func (f *file) declare(doc string, declaration jen.Code) {
	for _, line := range wrap(doc, 77) {
		f.out.Comment(line)
	}
	f.out.Add(declaration).Line()
}
