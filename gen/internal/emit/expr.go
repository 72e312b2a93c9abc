package emit

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/memgen-go/memgen/gen/internal/expr"
	"github.com/memgen-go/memgen/gen/internal/model"
)

// checkedOperators names the Layout method behind each operator that can fail.
var checkedOperators = map[token.Token]string{
	token.ADD: "Add", token.SUB: "Sub", token.MUL: "Mul", token.QUO: "Div", token.REM: "Rem", token.SHL: "Shl", token.SHR: "Shr",
}

var functions = map[expr.Op]string{expr.Min: "Min", expr.Max: "Max", expr.CeilDiv: "CeilDiv"}

func (f *file) literal(e *expr.Expr) *jen.Statement {
	switch e.Type {
	case expr.Bool:
		return jen.Lit(e.Value.Bool())
	case expr.DType:
		return f.dtype(e.Value.DType())
	case expr.String:
		return jen.Lit(e.Value.String)
	}
	return number(e.Value.Int)
}

func (f *file) goType(t expr.Type) *jen.Statement {
	if t == expr.DType {
		return f.qual(model.DTypePath, "Type")
	}
	return jen.Id(map[expr.Type]string{expr.Int: "int64", expr.Bool: "bool", expr.String: "string"}[t])
}

// canFail reports whether computing e can record a problem, so that it must
// not be computed unless it is needed.
func canFail(e *expr.Expr) bool {
	return checkedOperators[e.Token] != "" || e.Op == expr.CeilDiv || e.Op == expr.Item || e.Op == expr.Numel ||
		e.Op == expr.Select && e.Field.Key.Unsigned || slices.ContainsFunc(e.Args, canFail)
}

// value returns Go code for an expression.
func (d *describer) value(e *expr.Expr) *jen.Statement {
	switch e.Op {
	case expr.Constant:
		return d.literal(e)
	case expr.Dim, expr.Index:
		return jen.Id(d.variables[e.Binding])
	case expr.Config, expr.Select, expr.Item:
		return d.configValue(e)
	case expr.Len:
		return jen.Int64().Call(jen.Len(d.value(e.Args[0])))
	case expr.Numel:
		return d.call("Numel", d.ref(e.Ref))
	case expr.Or:
		return d.or(e)
	case expr.Cond:
		return d.cond(e)
	case expr.Unary:
		if e.Token == token.SUB {
			return d.call("Sub", jen.Lit(0), d.value(e.Args[0]))
		}
		return jen.Op(e.Token.String()).Add(d.operand(e.Args[0], token.UnaryPrec))
	}
	if method := functions[e.Op] + checkedOperators[e.Token]; method != "" {
		return d.call(method, d.value(e.Args[0]), d.value(e.Args[1]))
	}
	precedence := e.Token.Precedence()
	if e.Token == token.LAND || e.Token == token.LOR {
		terms := distinctTerms(nil, e, e.Token)
		code := d.operand(terms[0], precedence)
		for _, term := range terms[1:] {
			code.Op(e.Token.String()).Add(d.operand(term, precedence))
		}
		return code
	}
	return d.operand(e.Args[0], precedence).Op(e.Token.String()).Add(d.operand(e.Args[1], precedence+1))
}

// distinctTerms adds the terms of a chain of && or ||. Two dims may stand for
// one value, and go vet refuses a term that is there twice.
func distinctTerms(terms []*expr.Expr, e *expr.Expr, operator token.Token) []*expr.Expr {
	if e.Op == expr.Binary && e.Token == operator {
		return distinctTerms(distinctTerms(terms, e.Args[0], operator), e.Args[1], operator)
	}
	if slices.ContainsFunc(terms, e.Equal) {
		return terms
	}
	return append(terms, e)
}

// operand returns e, in brackets if its operator binds less than precedence.
func (d *describer) operand(e *expr.Expr, precedence int) *jen.Statement {
	if e.Op == expr.Binary && checkedOperators[e.Token] == "" && e.Token.Precedence() < precedence {
		return jen.Parens(d.value(e))
	}
	return d.value(e)
}

func (d *describer) or(e *expr.Expr) *jen.Statement {
	a, b := d.value(e.Args[0]), d.value(e.Args[1])
	if !canFail(e.Args[1]) {
		return d.qual("cmp", "Or").Call(a, b)
	}
	first := d.local("first")
	defer d.forget(first)
	return jen.Func().Params().Add(d.goType(e.Type)).Block(
		jen.If(jen.Id(first).Op(":=").Add(a), jen.Id(first).Op("!=").Lit(0)).Block(jen.Return(jen.Id(first))),
		jen.Return(b)).Call()
}

func (d *describer) cond(e *expr.Expr) *jen.Statement {
	condition, a, b := d.value(e.Args[0]), d.value(e.Args[1]), d.value(e.Args[2])
	if !canFail(e.Args[1]) && !canFail(e.Args[2]) {
		return d.planimpl("Cond").Types(d.goType(e.Type)).Call(condition, a, b)
	}
	return jen.Func().Params().Add(d.goType(e.Type)).Block(jen.If(condition).Block(jen.Return(a)), jen.Return(b)).Call()
}

// configValue reads a part of the config, converted to the type of expressions.
func (d *describer) configValue(e *expr.Expr) *jen.Statement {
	var code *jen.Statement
	switch e.Op {
	case expr.Config:
		return jen.Id(d.cfg)
	case expr.Select:
		code = d.value(e.Args[0]).Dot(e.Field.Key.Field)
	case expr.Item:
		list := d.value(e.Args[0])
		if _, isArray := e.Field.GoType.Underlying().(*types.Array); isArray {
			list.Index(jen.Op(":"))
		}
		code = d.planimpl("Item").Call(jen.Id(d.l), list, d.value(e.Args[1]), jen.Lit(e.Args[0].Text))
		if e.Type != expr.Object {
			code = jen.Op("*").Add(code)
		}
	}

	basic, isBasic := types.Unalias(e.Field.ItemType).(*types.Basic)
	switch key := e.Field.Key; {
	case e.Type >= expr.List || e.Type == expr.DType || isBasic && (e.Type != expr.Int || basic.Kind() == types.Int64):
		return code
	case key.Unsigned && key.Bits == 0:
		if !isBasic || basic.Kind() != types.Uint64 {
			code = jen.Uint64().Call(code)
		}
		return d.call("Signed", code, jen.Lit(e.Text))
	}
	return d.goType(e.Type).Call(code)
}
