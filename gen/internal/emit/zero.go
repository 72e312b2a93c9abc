package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/memgen-go/memgen/gen/internal/model"
	"github.com/memgen-go/memgen/internal/layout"
)

// zeroChildren zeroes the planned fields of a struct, whose Base is base.
func (p *planWriter) zeroChildren(node *model.Node, base string) (code []jen.Code) {
	for _, child := range node.Children {
		code = append(code, p.zero(child, base, base+"."+child.Selector)...)
	}
	return code
}

// zero zeroes a node whole where it can, and leaves the user's other fields alone.
func (p *planWriter) zero(node *model.Node, base, target string) []jen.Code {
	switch {
	case node.Dead:
		return nil
	case node.Pointee != nil || node.IsSlice || node.Field.Slice:
		return []jen.Code{jen.Id(target).Op("=").Nil()}
	case !node.Partial && node.Reachable:
		return []jen.Code{p.planimpl("Zero").Call(jen.Op("&").Id(target))}
	case node.Embedded:
		return p.zeroChildren(node, base)
	case node.Role() == layout.RoleStruct:
		return p.zeroChildren(node, target)
	}
	i := p.local("i", "j", "k", "index")
	defer p.forget(i)
	body := p.zero(node.Children[0], "", target+"["+i+"]")
	if len(body) == 0 {
		return nil
	}
	return []jen.Code{jen.For(jen.Id(i).Op(":=").Range().Id(target)).Block(body...)}
}
