package emit

import (
	"go/token"
	"go/types"
	"path"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"

	"github.com/memgen-go/memgen/gen/internal/model"
	"github.com/memgen-go/memgen/gen/internal/source"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/dtype"
)

const (
	planimplPath = source.RuntimePath + "/planimpl"
	devicePath   = source.RuntimePath + "/device"
	cudaPath     = source.RuntimePath + "/cuda"
)

// packageScope is the package-level names: the user's, and those generated.
type packageScope struct{ declared, generated map[string]bool }

// file writes one generated file. No name that it chooses hides another.
type file struct {
	*packageScope
	out    *jen.File
	source string
	pkg    *types.Package
	plans  []*planWriter

	imports    map[string]string // the name of each path
	imported   map[string]bool
	inScope    map[string]bool // variables of the function being written
	everyLocal map[string]bool
}

func newFile(plan *model.Plan, scope *packageScope) *file {
	pkg := plan.Unit.Types
	return &file{
		packageScope: scope, out: jen.NewFilePathName(pkg.Path(), pkg.Name()), source: plan.File, pkg: pkg,
		imports: map[string]string{}, imported: map[string]bool{}, inScope: map[string]bool{}, everyLocal: map[string]bool{},
	}
}

// unused returns the first of the names that is free, or else the last with a number.
func (f *file) unused(also map[string]bool, names ...string) string {
	for i := 0; ; i++ {
		name := names[min(i, len(names)-1)]
		if i >= len(names) {
			name += strconv.Itoa(i - len(names) + 2)
		}
		taken := also[name] || f.declared[name] || f.generated[name] || f.imported[name]
		if !taken && token.IsIdentifier(name) && name != "_" && types.Universe.Lookup(name) == nil {
			return name
		}
	}
}

// local declares a variable, until forget or the next function.
func (f *file) local(names ...string) string {
	name := f.unused(f.inScope, names...)
	f.inScope[name], f.everyLocal[name] = true, true
	return name
}

func (f *file) forget(names ...string) {
	for _, name := range names {
		delete(f.inScope, name)
	}
}

func (f *file) newFunction() { clear(f.inScope) }

// private declares a package-level name that users never see.
func (f *file) private(name string) string {
	name = f.unused(nil, name)
	f.generated[name] = true
	return name
}

func (f *file) qual(importPath, name string) *jen.Statement {
	return f.qualNamed(importPath, path.Base(importPath), name)
}

func (f *file) qualNamed(importPath, pkgName, name string) *jen.Statement {
	if _, known := f.imports[importPath]; !known && importPath != f.pkg.Path() {
		alias := f.unused(f.everyLocal, pkgName, pkgName+"pkg")
		f.imports[importPath], f.imported[alias] = alias, true
		if alias == pkgName {
			f.out.ImportName(importPath, alias)
		} else {
			f.out.ImportAlias(importPath, alias)
		}
	}
	return jen.Qual(importPath, name)
}

func (f *file) planimpl(name string) *jen.Statement { return f.qual(planimplPath, name) }

func (f *file) dtype(t dtype.Type) *jen.Statement {
	return f.qual(model.DTypePath, strings.TrimPrefix(t.GoString(), "dtype."))
}

var kindNames = [...]string{
	device.Host: "Host", device.Device: "Device", device.Managed: "Managed", device.Pinned: "Pinned", device.WriteCombined: "WriteCombined",
}

func (f *file) kind(kind device.Kind) *jen.Statement { return f.qual(devicePath, kindNames[kind]) }

// number is an untyped constant, which is right whatever the size of int.
func number[T int | int64](n T) *jen.Statement { return jen.Id(strconv.FormatInt(int64(n), 10)) }

// lines is a list in braces with one item to a line.
func lines(items ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, items...)
}

func upperFirst(name string) string {
	r, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(r)) + name[size:]
}

// lowerFirst lowers a leading word: KVHeads becomes kvHeads.
func lowerFirst(name string) string {
	first, _, _ := strings.Cut(model.SnakeCase(name), "_")
	return first + string([]rune(name)[utf8.RuneCountInString(first):])
}

func wrap(text string, width int) (wrapped []string) {
	for _, word := range strings.Fields(text) {
		if last := len(wrapped) - 1; last >= 0 && len(wrapped[last])+1+len(word) <= width {
			wrapped[last] += " " + word
		} else {
			wrapped = append(wrapped, word)
		}
	}
	return wrapped
}
