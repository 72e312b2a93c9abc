package emit

import (
	"fmt"
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/memgen-go/memgen/gen/internal/expr"
	"github.com/memgen-go/memgen/gen/internal/model"
	"github.com/memgen-go/memgen/internal/bytesize"
	"github.com/memgen-go/memgen/runtime/planimpl"
)

// writeGuards writes the code that stops compiling when the source changes.
func (f *file) writeGuards() {
	seen := map[string]bool{}
	first := func(key string) bool {
		known := seen[key]
		seen[key] = true
		return !known
	}
	f.declare("This function is never run. It repeats what the file was generated from, so that it stops compiling when that changes.",
		jen.Func().Id("_").Params().BlockFunc(func(g *jen.Group) {
			g.Const().Id("_").Op("=").Uint64().Call(f.planimpl("Version").Op("-").Lit(planimpl.Version)).
				Comment("The runtime is too old: upgrade memgen, or run go generate.")
			for _, p := range f.plans {
				for _, constant := range p.Constants {
					if first(constant.Name) {
						g.Add(f.constantGuard(constant))
					}
				}
			}
			for _, p := range f.plans {
				for _, t := range p.Types {
					if name := types.TypeString(t, types.RelativeTo(f.pkg)); first(name) {
						f.typeGuard(g, t)
					}
				}
			}
		}))
}

// constantGuard fails unless the constant has its old value: for a number by
// the length of an array, and otherwise by a duplicate key.
func (f *file) constantGuard(constant model.Constant) jen.Code {
	advice, value := constant.Name+" has changed: run go generate", constant.Value
	if value.Type == expr.Int || value.Type == expr.DType {
		length := jen.Id(constant.Name)
		if value.Value.Int != 0 {
			length.Op("^").Add(f.literal(value))
		}
		difference := jen.Index(length).Struct()
		return jen.Var().Id("_").Index(jen.Lit(0)).Struct().Op("=").Add(f.planimpl("Guard")).Types(difference).Call(jen.Lit(advice))
	}
	same := jen.Id(constant.Name).Op("==").Add(f.literal(value))
	return jen.Id("_").Op("=").Map(jen.Bool()).Struct().Values(jen.False().Op(":").Values(), same.Op(":").Values()).Comment(advice + ".")
}

// typeGuard assigns a type to a copy of its definition, which Go allows only
// if every name, type and tag is the same. The compiler quotes the advice.
func (f *file) typeGuard(g *jen.Group, t types.Type) {
	name, definition := f.typeCode(t), f.typeCode(t.Underlying())
	alias, isAlias := t.(*types.Alias)
	if isAlias {
		definition = f.typeCode(alias.Rhs())
	}
	if name == nil || definition == nil {
		return // it is another package's type under a new name
	}
	advice := jen.Lit(t.(interface{ Obj() *types.TypeName }).Obj().Name() + " has changed: run go generate")
	if isAlias {
		name, definition = jen.Op("*").Add(name), jen.Op("*").Add(definition)
	} else if _, isBasic := t.Underlying().(*types.Basic); isBasic {
		g.Id("_").Op("=").Parens(jen.Op("*").Add(definition)).Call(f.planimpl("Guard").Types(jen.Op("*").Add(name)).Call(advice))
		return
	}
	g.Line().Var().Id("_").Add(definition).Op("=").Add(f.planimpl("Guard")).Types(name).Call(advice)
}

// budgetGuards returns, for each budget that is exceeded, a declaration that
// does not compile, and whose error quotes the reason.
func (p *planWriter) budgetGuards() (guards []jen.Code) {
	for _, charge := range p.layout.Overruns() {
		guards = append(guards, jen.Var().Id("_").Struct().Op("=").Add(p.planimpl("Guard")).Types(jen.Bool()).Call(jen.Lit(fmt.Sprintf(
			"%s is %s over its budget: shrink it or raise budget=, and run go generate", charge.Name(), bytesize.Format(charge.Bytes-charge.Budget)))))
	}
	return guards
}
