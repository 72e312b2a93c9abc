package emit

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/memgen-go/memgen/gen/internal/expr"
	"github.com/memgen-go/memgen/internal/configjson"
)

var keyTypes = map[configjson.Type]string{
	configjson.Bool: "Bool", configjson.String: "String", configjson.DType: "DType", configjson.Float: "Float", configjson.Object: "Object",
}

func (p *planWriter) writeParseConfig() {
	d := p.newDescriber()
	data := p.local("data")
	fill := jen.Nil()
	if body := d.fill(); len(body) > 0 {
		fill = jen.Func().Params(jen.Id(d.l).Op("*").Add(p.planimpl("Layout")), jen.Id(d.cfg).Op("*").Add(p.configType())).Block(body...)
	}
	p.declare(fmt.Sprintf("%s reads a config.json. Unknown keys are ignored, and a key that %s uses must be present or have a default.", p.parseName, p.Name),
		jen.Func().Id(p.parseName).Params(jen.Id(data).Index().Byte()).Params(p.configType(), jen.Error()).Block(
			jen.Return(p.planimpl("ParseConfig").Types(p.configType()).Call(jen.Op("&").Id(p.specName), jen.Id(data), jen.Id(p.keysName), fill))))
	p.declare(fmt.Sprintf("%s lists the keys that %s uses, and those with a default.", p.keysName, p.Name),
		jen.Var().Id(p.keysName).Op("=").Add(p.keyTable(p.Config.Keys())))
}

// fill gives each field that JSON never holds its default=, or else its upto=.
func (d *describer) fill() (code []jen.Code) {
	d.Config.Walk(func(field *expr.ConfigField) {
		if !outsideJSON(field) || field.Key.Default == "" || field.Key.Default == "null" {
			return
		}
		value := jen.Id(field.Key.Default) // a float, as it was parsed
		if field.Default != nil {
			value = d.literal(field.Default)
		}
		code = append(code, jen.Id(d.cfg+"."+field.Selector()).Op("=").Add(value))
	})
	for _, field := range d.BoundedFields() {
		if outsideJSON(field) && field.Key.Default == "" {
			code = append(code, d.setToBound(field))
		}
	}
	return code
}

// outsideJSON reports whether a field has no key, and generated code can set it.
func outsideJSON(field *expr.ConfigField) (outside bool) {
	for ; field.Parent != nil; field = field.Parent {
		if field.Key.List || field.ReadsItself || field.Type == expr.Invalid && field.Key.Type != configjson.Float {
			return false
		}
		outside = outside || field.Key.JSON == "-"
	}
	return outside
}

func (p *planWriter) keyTable(keys []configjson.Key) jen.Code {
	var rows []jen.Code
	for _, key := range keys {
		var r record
		r.text("Field", key.Field)
		r.text("JSON", key.JSON)
		if name, ok := keyTypes[key.Type]; ok {
			r.set("Type", p.planimpl(name))
		}
		r.flag("List", key.List)
		r.number("Len", int64(key.Len))
		r.number("Bits", int64(key.Bits))
		r.flag("Unsigned", key.Unsigned)
		r.flag("Required", key.Required)
		r.flag("Size", key.Size)
		r.text("Default", key.Default)
		if len(key.Keys) > 0 {
			r.set("Keys", p.keyTable(key.Keys))
		}
		rows = append(rows, jen.Values(r...))
	}
	return jen.Index().Add(p.planimpl("Key"), lines(rows...))
}
