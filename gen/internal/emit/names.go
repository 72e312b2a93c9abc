package emit

import (
	"go/token"
	"go/types"
	"strings"

	"github.com/memgen-go/memgen/gen/internal/diag"
	"github.com/memgen-go/memgen/gen/internal/model"
	"github.com/memgen-go/memgen/internal/layout"
	"github.com/memgen-go/memgen/runtime/device"
)

// builtins are the predeclared names that generated code cannot do without.
var builtins = []string{"bool", "byte", "error", "false", "int64", "len", "nil", "string", "true", "uint64"}

// constant is one generated offset or stride.
type constant struct {
	name  string
	value int64
}

type constantKey struct {
	field  int
	kind   device.Kind
	stride bool
}

// declareNames chooses the plan's package-level names, and reports each clash
// with one of the user's.
func (p *planWriter) declareNames(problems *diag.List) {
	clash := func(object types.Object, name, format string, args ...any) {
		problems.Addf(diag.Site{Pos: p.Unit.Position(object.Pos()), Name: name}, format, args...)
	}
	public := func(name string) string {
		if at, taken := p.Unit.Declaration(name); taken {
			problems.Addf(diag.Site{Pos: at, Name: name}, "memgen generates this name for the plan %s; rename one of them", p.Name)
		}
		p.generated[name] = true
		return name
	}
	for _, name := range builtins {
		if object := p.pkg.Scope().Lookup(name); object != nil {
			clash(object, name, "this hides Go's own %s, which generated code needs; rename it", name)
		}
	}
	for _, method := range model.Methods {
		object, index, _ := types.LookupFieldOrMethod(p.Type, true, p.pkg, method)
		if len(index) == 1 && (method != "Reshape" || p.Config != nil) {
			clash(object, p.Name+"."+method, "memgen generates a method of this name; rename yours")
		}
	}

	p.bytesName = public(p.Name + "Bytes")
	if p.Config != nil {
		verb := "parse"
		if token.IsExported(p.Name) {
			verb = "Parse"
		}
		p.parseName = public(verb + upperFirst(p.Name) + "Config")
		p.keysName = p.private(lowerFirst(p.Name) + "Keys")
	}
	p.specName, p.describeName = p.private(lowerFirst(p.Name)+"Spec"), p.private("describe"+upperFirst(p.Name))
	p.declareConstants(public)
}

func (p *planWriter) declareConstants(public func(string) string) {
	p.constantNames = map[constantKey]string{}
	for field, placements := range p.placements {
		node := p.Nodes[field]
		if node.Name == "" && node.Role() == layout.RoleTensor {
			continue // it is the whole element, so its offset in that is 0
		}
		for _, placement := range placements {
			parts := pathParts(node)
			if node.Role() == layout.RoleRepeat && mixesKinds(node) {
				parts = append(parts, kindNames[placement.Kind])
			}
			for stride, value := range [...]int64{placement.Offset, placement.Stride} {
				if value == layout.Varying {
					continue
				}
				name := public(p.constantName(parts, [...]string{"Offset", "Stride"}[stride]))
				p.constants = append(p.constants, constant{name, value})
				p.constantNames[constantKey{field, placement.Kind, stride == 1}] = name
			}
		}
	}
}

// mixesKinds reports whether a repeat can take room in several buffers, for any config.
func mixesKinds(repeat *model.Node) bool {
	kinds := map[device.Kind]bool{}
	repeat.Walk(func(n *model.Node) {
		if n.Role() == layout.RoleTensor && n.Live == nil && (n.Alias == nil || n.AliasIf != nil) {
			kinds[n.Field.Kind] = true
		}
	})
	return len(kinds) > 1
}

func pathParts(node *model.Node) []string {
	path := strings.ReplaceAll(node.Field.Path, "[%d][%d]", "[%d].Elem[%d]")
	if node.Name == "" {
		path += ".Elem"
	}
	return strings.Split(strings.ReplaceAll(path, "[%d]", ""), ".")
}

// constantName runs a path's parts together. If that gives the name of another
// field's constant, as A.BC and AB.C do, underscores keep them apart.
func (p *planWriter) constantName(parts []string, suffix string) string {
	name := p.Name
	for _, part := range parts {
		name += upperFirst(part)
	}
	for separator := "_"; p.generated[name+suffix]; separator += "_" {
		name = p.Name + separator + strings.Join(parts, separator)
	}
	return name + suffix
}
