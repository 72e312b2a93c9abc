package emit

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/memgen-go/memgen/gen/internal/source"
	"github.com/memgen-go/memgen/internal/bytesize"
)

// configType names the config as config= does, which an alias may be.
func (p *planWriter) configType() *jen.Statement { return jen.Id(p.Config.Site.Name) }

func (p *planWriter) writeSize() {
	p.newFunction()
	if p.Config != nil {
		cfg := p.local("cfg")
		p.declare(fmt.Sprintf("%s returns the bytes that %s takes for %s, with any that its fallback serves.", p.bytesName, p.Name, cfg),
			jen.Func().Id(p.bytesName).Params(jen.Id(cfg).Add(p.configType())).Params(jen.Int64(), jen.Error()).Block(
				jen.Return(p.planimpl("Bytes").Call(jen.Op("&").Id(p.specName), jen.Id(p.describeName), jen.Id(cfg)))))
		return
	}
	bytes := p.layout.Bytes()
	p.declare(fmt.Sprintf("%s is the size of all of %s's buffers together: %s.", p.bytesName, p.Name, bytesize.Format(bytes)),
		jen.Const().Id(p.bytesName).Int64().Op("=").Add(number(bytes)))
	for _, guard := range p.budgetGuards() {
		p.out.Add(guard).Line()
	}
}

func (p *planWriter) writeConstants() {
	if len(p.constants) == 0 {
		return
	}
	p.declare(fmt.Sprintf("Where %s's tensors lie, in bytes, within the buffer of their kind. Below an array or a slice, an offset is relative to the element.", p.Name),
		jen.Const().DefsFunc(func(g *jen.Group) {
			for _, constant := range p.constants {
				g.Id(constant.name).Int64().Op("=").Add(number(constant.value))
			}
		}))
}

func (p *planWriter) method(receiver, name string, params ...jen.Code) *jen.Statement {
	return jen.Func().Params(jen.Id(receiver).Op("*").Id(p.Name)).Id(name).Params(params...).Error()
}

func (p *planWriter) anchor(receiver string) jen.Code { return jen.Op("&").Id(receiver).Dot(p.Anchor) }

// bindAfter returns a method's body: a call, and then what binds its result.
func bindAfter(call jen.Code, result *variable, err string, bindings []jen.Code) []jen.Code {
	name := "_"
	if result.used {
		name = result.name
	}
	body := []jen.Code{jen.List(jen.Id(name), jen.Id(err)).Op(":=").Add(call)}
	if len(bindings) == 0 {
		return append(body, jen.Return(jen.Id(err)))
	}
	body = append(body, jen.If(jen.Id(err).Op("!=").Nil()).Block(jen.Return(jen.Id(err))))
	return append(append(body, bindings...), jen.Return(jen.Nil()))
}

func (p *planWriter) writeAlloc() {
	p.newFunction()
	m, opts, err := p.local("m"), p.local("opts"), p.local("err")
	params := []jen.Code{jen.Id(opts).Op("...").Add(p.qual(source.RuntimePath, "Option"))}
	args := []jen.Code{p.anchor(m), jen.Op("&").Id(p.specName)}
	function, result, sized := "AllocFixed", "mem", ""
	switch {
	case p.Config != nil:
		cfg := p.local("cfg")
		params = append([]jen.Code{jen.Id(cfg).Add(p.configType())}, params...)
		function, result, sized, args = "Alloc", "root", ", sized for "+cfg+",", append(args, jen.Id(p.describeName), jen.Id(cfg))
	case !p.fixed:
		function, result, args = "AllocDescribed", "root", append(args, jen.Id(p.describeName))
	}
	root := &variable{name: p.local(result)}
	bindings := binder{planWriter: p, memory: root}.children(p.Root, &variable{name: m}, "", &frame{element: root})
	call := p.planimpl(function).Call(append(args, jen.Id(opts))...)
	p.declare(fmt.Sprintf("Alloc makes one allocation for each kind of memory%s and binds %s's tensors, which read as zero. If it fails, nothing is held and %[2]s is unchanged.", sized, m),
		p.method(m, "Alloc", params...).Block(bindAfter(call, root, err, bindings)...))
}

func (p *planWriter) writeReshape() {
	p.newFunction()
	m, cfg, err := p.local("m"), p.local("cfg"), p.local("err")
	root := &variable{name: p.local("root")}
	bindings := binder{planWriter: p, slicesOnly: true}.children(p.Root, &variable{name: m}, "", &frame{element: root})
	call := p.planimpl("Reshape").Call(p.anchor(m), jen.Id(p.describeName), jen.Id(cfg))
	p.declare(fmt.Sprintf("Reshape gives %s's tensors their shapes for %s. It allocates nothing while each fits its slot. If it fails, %[1]s is as it was.", m, cfg),
		p.method(m, "Reshape", jen.Id(cfg).Add(p.configType())).Block(bindAfter(call, root, err, bindings)...))
}

func (p *planWriter) writeClose() {
	p.newFunction()
	m, err, closed := p.local("m"), p.local("err"), p.local("closed")
	call := p.planimpl("Close").Call(p.anchor(m))
	body := []jen.Code{jen.List(jen.Id("_"), jen.Id(err)).Op(":=").Add(call)}
	if zeroing := p.zeroChildren(p.Root, m); len(zeroing) > 0 {
		body = []jen.Code{jen.List(jen.Id(closed), jen.Id(err)).Op(":=").Add(call), jen.If(jen.Id(closed)).Block(zeroing...)}
	}
	body = append(body, jen.Return(jen.Id(err)))
	p.declare(fmt.Sprintf("Close frees %s's memory and zeroes its planned fields. Slices and addresses taken from it become invalid. It is safe to call twice.", m),
		p.method(m, "Close").Block(body...))
}
