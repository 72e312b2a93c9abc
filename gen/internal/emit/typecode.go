package emit

import (
	"go/types"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"
)

// typeCode returns Go source for a type, or nil if this file cannot name it.
func (f *file) typeCode(t types.Type) *jen.Statement {
	s := speller{file: f, ok: true}
	if code := s.spell(t); s.ok {
		return code
	}
	return nil
}

type speller struct {
	*file
	ok bool
}

func (s *speller) spell(t types.Type) *jen.Statement {
	switch t := t.(type) {
	case *types.Alias:
		if !s.visible(t.Obj()) {
			return s.spell(t.Rhs())
		}
		return s.name(t.Obj(), t.TypeArgs())
	case *types.Named:
		return s.name(t.Obj(), t.TypeArgs())
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return s.qual("unsafe", "Pointer")
		}
		return jen.Id(t.Name())
	case *types.Pointer:
		return jen.Op("*").Add(s.spell(t.Elem()))
	case *types.Slice:
		return jen.Index().Add(s.spell(t.Elem()))
	case *types.Array:
		return jen.Index(number(t.Len())).Add(s.spell(t.Elem()))
	case *types.Map:
		return jen.Map(s.spell(t.Key())).Add(s.spell(t.Elem()))
	case *types.Chan:
		element := s.spell(t.Elem())
		if _, nested := t.Elem().(*types.Chan); nested {
			element = jen.Parens(element)
		}
		return jen.Op([...]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}[t.Dir()]).Add(element)
	case *types.Signature:
		return jen.Func().Add(s.signature(t))
	case *types.Struct:
		return s.structure(t)
	case *types.Interface:
		return s.methods(t)
	}
	s.ok = false
	return jen.Null()
}

// visible reports whether this file may name an object, and import its package.
func (s *speller) visible(object types.Object) bool {
	pkg := object.Pkg()
	if pkg == nil || pkg == s.pkg {
		return true
	}
	path, own := "/"+pkg.Path()+"/", "/"+strings.TrimSuffix(s.pkg.Path(), "_test")+"/"
	at := strings.LastIndex(path, "/internal/")
	return object.Exported() && (at < 0 || at > 0 && strings.HasPrefix(own, path[:at+1]))
}

func (s *speller) name(object *types.TypeName, args *types.TypeList) *jen.Statement {
	code := jen.Id(object.Name())
	if !s.visible(object) {
		s.ok = false
	} else if pkg := object.Pkg(); pkg != nil {
		code = s.qualNamed(pkg.Path(), pkg.Name(), object.Name())
	}
	if args.Len() == 0 {
		return code
	}
	return code.TypesFunc(func(g *jen.Group) {
		for arg := range args.Types() {
			g.Add(s.spell(arg))
		}
	})
}

func (s *speller) member(object types.Object) *jen.Statement {
	s.ok = s.ok && (object.Exported() || object.Pkg() == s.pkg)
	return jen.Id(object.Name())
}

func (s *speller) structure(t *types.Struct) *jen.Statement {
	return jen.StructFunc(func(g *jen.Group) {
		for i := range t.NumFields() {
			field := t.Field(i)
			code := s.member(field)
			if field.Embedded() {
				code = s.spell(field.Type())
			} else {
				code.Add(s.spell(field.Type()))
			}
			if tag := t.Tag(i); strconv.CanBackquote(tag) && tag != "" {
				code.Op("`" + tag + "`")
			} else if tag != "" {
				code.Lit(tag)
			}
			g.Add(code)
		}
	})
}

func (s *speller) methods(t *types.Interface) *jen.Statement {
	return jen.InterfaceFunc(func(g *jen.Group) {
		for embedded := range t.EmbeddedTypes() {
			g.Add(s.spell(embedded))
		}
		for method := range t.ExplicitMethods() {
			g.Add(s.member(method), s.signature(method.Signature()))
		}
	})
}

func (s *speller) signature(t *types.Signature) *jen.Statement {
	list := func(tuple *types.Tuple, variadic bool) *jen.Statement {
		return jen.ParamsFunc(func(g *jen.Group) {
			for i := range tuple.Len() {
				if element := tuple.At(i).Type(); variadic && i == tuple.Len()-1 {
					g.Op("...").Add(s.spell(element.(*types.Slice).Elem()))
				} else {
					g.Add(s.spell(element))
				}
			}
		})
	}
	code := list(t.Params(), t.Variadic())
	if t.Results().Len() > 0 {
		code.Add(list(t.Results(), false))
	}
	return code
}
