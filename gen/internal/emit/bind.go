package emit

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/memgen-go/memgen/gen/internal/model"
	"github.com/memgen-go/memgen/internal/layout"
	"github.com/memgen-go/memgen/runtime/device"
)

// variable is declared only if something uses it, as Go demands.
type variable struct {
	name string
	used bool
}

func (v *variable) use() *jen.Statement {
	v.used = true
	return jen.Id(v.name)
}

// frame is the variables that say where an element is: in a fixed plan its
// offset in each kind, and otherwise a planimpl.Element.
type frame struct {
	element *variable
	starts  [layout.Kinds]*variable
}

// binder writes the statements that point a plan's fields at its memory.
type binder struct {
	*planWriter
	memory *variable
	// slicesOnly is for Reshape, which other tensors follow by themselves.
	slicesOnly bool
}

// children binds the fields of a struct, whose Base is base followed by suffix.
func (b binder) children(node *model.Node, base *variable, suffix string, in *frame) (code []jen.Code) {
	for _, child := range node.Children {
		code = append(code, b.node(child, base, suffix, suffix+"."+child.Selector, in)...)
	}
	return code
}

// node binds the node that is base followed by suffix. Its Base ends at outer.
func (b binder) node(node *model.Node, base *variable, outer, suffix string, in *frame) (code []jen.Code) {
	if node.Dead || b.slicesOnly && !hasSlices(node) {
		return nil
	}
	if node.Pointee != nil && !b.slicesOnly {
		code = append(code, b.create(node.Pointee, base.use().Op(suffix), "new"))
	}
	switch {
	case node.Role() == layout.RoleTensor:
		field := base.use().Op(suffix)
		if node.Pointee != nil {
			field = jen.Op("*").Add(field)
		}
		code = append(code, field.Op("=").Add(b.tensor(node, in)))
	case node.Role() == layout.RoleRepeat:
		target := base.name + suffix
		if node.Pointee != nil {
			target = "(*" + target + ")"
		}
		code = append(code, b.repeat(node, target, in)...)
		base.used = base.used || len(code) > 0
	case node.Embedded:
		code = append(code, b.children(node, base, outer, in)...)
	default:
		code = append(code, b.children(node, base, suffix, in)...)
	}
	if node.If != nil && !b.fixed && len(code) > 0 {
		return []jen.Code{jen.If(in.element.use().Dot("Has").Call(number(node.ID))).Block(code...)}
	}
	return code
}

func hasSlices(node *model.Node) (found bool) {
	node.Walk(func(n *model.Node) { found = found || n.Field.Slice })
	return found
}

// create sets target with new or make, or without naming a type that cannot be named.
func (b binder) create(t types.Type, target *jen.Statement, builtin string, args ...jen.Code) jen.Code {
	if name := b.typeCode(t); name != nil && !b.declared[builtin] {
		return target.Op("=").Id(builtin).Call(append([]jen.Code{name}, args...)...)
	}
	return b.planimpl(upperFirst(builtin)).Call(append([]jen.Code{jen.Op("&").Add(target)}, args...)...)
}

func (b binder) tensor(node *model.Node, in *frame) jen.Code {
	if node.Element == nil {
		return b.planimpl("Any").Call(in.element.use(), number(node.ID))
	}
	function, element := "Tensor", b.typeCode(types.Unalias(node.Element))
	if node.Field.Slice {
		function = "Slice"
	}
	if !b.fixed {
		return b.planimpl(function).Types(element).Call(in.element.use(), number(node.ID))
	}
	return b.planimpl(function+"At").Types(element).Call(b.memory.use(), number(node.ID), b.offset(node, b.table.Fields[node.ID].Kind, in))
}

// offset returns where a field of a fixed plan starts in its buffer.
func (b binder) offset(node *model.Node, kind device.Kind, in *frame) *jen.Statement {
	name, start := b.constantNames[constantKey{node.ID, kind, false}], in.starts[kind]
	switch {
	case start == nil:
		return jen.Id(name)
	case name == "":
		return start.use()
	}
	return start.use().Op("+").Id(name)
}

func (b binder) repeat(node *model.Node, target string, in *frame) (code []jen.Code) {
	length := func() jen.Code {
		if b.fixed {
			return number(b.table.Fields[node.ID].Count)
		}
		return in.element.use().Dot("Len").Call(number(node.ID))
	}
	if node.IsSlice && !b.slicesOnly {
		t := node.Type
		if node.Pointee != nil {
			t = node.Pointee
		}
		code = append(code, b.create(t, jen.Id(target), "make", length()))
	}

	i := b.local("i", "j", "k", "index")
	element, inner := node.Children[0], &frame{element: &variable{name: b.local("e", "e"+upperFirst(i))}}
	locals := []string{i, inner.element.name}
	for _, placement := range b.placements[node.ID] {
		name := "at"
		if len(b.placements[node.ID]) > 1 {
			name = lowerFirst(kindNames[placement.Kind]) + "At"
		}
		inner.starts[placement.Kind] = &variable{name: b.local(name, name+upperFirst(i))}
		locals = append(locals, inner.starts[placement.Kind].name)
	}
	defer func() { b.forget(locals...) }()

	// A struct gets a variable, so that its fields are not indexed one by one.
	var head, body []jen.Code
	indexed := target + "[" + i + "]"
	if element.Role() == layout.RoleStruct && !element.Dead {
		item := &variable{name: b.local(itemName(element), "item")}
		locals = append(locals, item.name)
		body = b.children(element, item, "", inner)
		address := "&"
		if element.Pointee != nil {
			if address = ""; !b.slicesOnly {
				head = append(head, b.create(element.Pointee, jen.Id(indexed), "new"))
			}
		}
		if item.used {
			head = append(head, jen.Id(item.name).Op(":=").Id(address+indexed))
		}
	} else if !element.Dead {
		body = b.node(element, &variable{name: indexed}, "", "", inner)
	}
	if len(head)+len(body) == 0 {
		return code
	}
	head = append(head, b.locate(node, i, in, inner)...)
	over := jen.Id(target)
	if b.slicesOnly && node.IsSlice {
		over = b.planimpl("Planned").Call(over, length())
	}
	return append(code, jen.For(jen.Id(i).Op(":=").Range().Add(over)).Block(append(head, body...)...))
}

// locate declares the variables of inner, which is element i of a repeat in outer.
func (b binder) locate(node *model.Node, i string, outer, inner *frame) (code []jen.Code) {
	if inner.element.used {
		code = append(code, jen.Id(inner.element.name).Op(":=").Add(outer.element.use()).Dot("At").Call(number(node.ID), jen.Id(i)))
	}
	for kind, start := range inner.starts {
		if start != nil && start.used {
			stride := b.constantNames[constantKey{node.ID, device.Kind(kind), true}]
			code = append(code, jen.Id(start.name).Op(":=").Add(b.offset(node, device.Kind(kind), outer)).Op("+").Int64().Call(jen.Id(i)).Op("*").Id(stride))
		}
	}
	return code
}

func itemName(element *model.Node) string {
	t := element.Type
	if element.Pointee != nil {
		t = element.Pointee
	}
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok {
		return lowerFirst(named.Obj().Name())
	}
	return "item"
}
