package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"strings"
)

// kinds are the field types that are not structs. See [api.Table].
var kinds = map[string]string{
	"string": "string", "*string": "string?", "[]string": "strings",
	"bool": "bool", "*bool": "bool?",
	"int": "int", "int64": "int", "*int": "int?",
	"float64": "float", "*float64": "float?",
	"json.RawMessage": "json", "map[string]any": "json", "map[string]string": "json",
	"Milliseconds": "ms", "*Milliseconds": "ms?",
}

// objectKinds are the others, by what comes before the struct's name.
var objectKinds = map[string]string{"": "object", "*": "object?", "[]": "objects"}

// A loader reads the description's source, which unlike reflection has its comments.
type loader struct {
	api          *api
	declarations map[string]*ast.GenDecl
	objects      map[string]*object
}

func load(dir string) (*api, error) {
	l := loader{&api{rows: map[string][]string{}}, map[string]*ast.GenDecl{}, map[string]*object{}}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	var variables []*ast.ValueSpec
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			switch group, _ := declaration.(*ast.GenDecl); {
			case group == nil:
			case group.Tok == token.TYPE:
				l.declarations[group.Specs[0].(*ast.TypeSpec).Name.Name] = group
			case group.Tok == token.VAR:
				for _, spec := range group.Specs {
					spec := spec.(*ast.ValueSpec)
					spec.Doc = cmp.Or(spec.Doc, group.Doc)
					variables = append(variables, spec)
				}
			}
		}
	}
	for _, variable := range variables {
		if err := l.addOperation(variable); err != nil {
			return nil, fmt.Errorf("%s: %w", variable.Names[0], err)
		}
	}
	return l.api, nil
}

// addOperation adds a variable of the form Name = Op[Request, Reply]{"name"}, and ignores others.
func (l *loader) addOperation(variable *ast.ValueSpec) (err error) {
	if len(variable.Values) != 1 || !strings.HasPrefix(types.ExprString(variable.Values[0]), "Op[") {
		return nil
	}
	literal := variable.Values[0].(*ast.CompositeLit)
	parameters := literal.Type.(*ast.IndexListExpr).Indices
	op := &operation{symbol: newSymbol(variable.Names[0].Name, variable.Doc), JSON: strings.Trim(types.ExprString(literal.Elts[0]), `"`)}
	if op.Request, err = l.object(types.ExprString(parameters[0])); err != nil {
		return err
	}
	if op.Reply, err = l.object(types.ExprString(parameters[1])); err != nil {
		return err
	}
	op.Request.IsRequest, op.Reply.IsReply = true, true
	op.Request.walk(func(o *object) { o.Sent = true })
	op.Reply.walk(func(o *object) { o.Received = true })
	l.api.Operations = append(l.api.Operations, op)
	return nil
}

// object returns a struct, which it adds after those that it holds.
func (l *loader) object(name string) (*object, error) {
	if known := l.objects[name]; known != nil {
		return known, nil
	}
	declaration := l.declarations[name]
	if declaration == nil {
		return nil, fmt.Errorf("the SDKs have no form for the type %s: declare a struct, and name it in an `as` tag", name)
	}
	body, ok := declaration.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType)
	if !ok {
		return nil, fmt.Errorf("%s is not a struct", name)
	}
	o := &object{symbol: newSymbol(name, declaration.Doc)}
	l.objects[name] = o
	for _, member := range body.Fields.List {
		if err := l.addField(o, member); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(o.Fields) > 0 {
		l.api.Objects = append(l.api.Objects, o)
	}
	return o, nil
}

func (l *loader) addField(o *object, member *ast.Field) (err error) {
	var tag reflect.StructTag
	if member.Tag != nil {
		tag = reflect.StructTag(strings.Trim(member.Tag.Value, "`"))
	}
	goType := types.ExprString(member.Type)
	if goType == "Header" {
		o.OnThread = tag.Get("sdk") == "thread"
		return nil
	}
	if tag.Get("sdk") == "-" { // for code that stands in for a model's API, and described by hand
		return nil
	}
	if len(member.Names) == 0 {
		return l.embed(o, goType)
	}
	name, options, _ := strings.Cut(tag.Get("json"), ",")
	if len(member.Names) != 1 || name == "" || member.Doc == nil {
		return fmt.Errorf("a field of type %s needs a name, a json tag and a comment of its own", goType)
	}
	f := &field{
		symbol: newSymbol(member.Names[0].Name, member.Doc), api: l.api, owner: o,
		JSON: name, kind: kinds[goType], OmitEmpty: options != "",
		Required: tag.Get("sdk") == "required", ReplyOnly: tag.Get("sdk") == "reply",
	}
	if values := tag.Get("enum"); values != "" {
		f.Enum = strings.Split(values, ",")
	}
	o.Fields = append(o.Fields, f)
	if f.kind != "" {
		return nil
	}
	element := strings.TrimLeft(goType, "*[]")
	f.kind = objectKinds[strings.TrimSuffix(goType, element)]
	if f.Object, err = l.object(cmp.Or(tag.Get("as"), element)); err != nil {
		return err
	}
	f.Object.InList = f.Object.InList || f.kind == "objects"
	return nil
}

// embed shares a struct's fields with o, so that what a template says of one holds for both.
func (l *loader) embed(o *object, name string) error {
	inner, err := l.object(name)
	if err != nil {
		return err
	}
	if inner.OnThread {
		o.Fields = append(o.Fields, &field{
			symbol: symbol{ID: "Thread", Name: "Thread", doc: "Thread is the one to work on."},
			api:    l.api, owner: o, JSON: "thread", kind: "string", Required: true,
		})
	}
	o.Fields = append(o.Fields, inner.Fields...)
	return nil
}

func newSymbol(name string, doc *ast.CommentGroup) symbol {
	paragraph, _, _ := strings.Cut(doc.Text(), "\n\n")
	return symbol{ID: name, Name: name, doc: strings.Join(strings.Fields(paragraph), " ")}
}
