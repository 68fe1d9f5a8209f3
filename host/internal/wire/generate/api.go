package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An api is what a template sees. The methods that set it up return "", so that they print nothing.
type api struct {
	Operations []*operation
	Objects    []*object // each after those that it holds
	path       string
	rows       map[string][]string
}

// A symbol has an ID in the description, and a Name in the template's language.
type symbol struct{ ID, Name, doc string }

type operation struct {
	symbol
	JSON           string
	Request, Reply *object
}

type object struct {
	symbol
	Fields             []*field
	Sent, Received     bool
	IsRequest, IsReply bool // of an operation, and not only a part of one
	InList             bool
	OnThread           bool
}

type field struct {
	symbol
	JSON                           string
	Object                         *object // what it holds, if that is a struct
	Enum                           []string
	Required, ReplyOnly, OmitEmpty bool
	kind                           string
	owner                          *object
	api                            *api
}

// Doc returns the comment, with the name that the language uses.
func (s symbol) Doc() string { return strings.Replace(s.doc, s.ID+" ", s.Name+" ", 1) }

func (o *object) walk(visit func(*object)) {
	visit(o)
	for _, f := range o.Fields {
		if f.Object != nil {
			f.Object.walk(visit)
		}
	}
}

// Output sets the file to write.
func (a *api) Output(path string) string {
	a.path = path
	return ""
}

var (
	wordStart  = regexp.MustCompile(`([a-z]|HTTP)([A-Z])`)
	underscore = regexp.MustCompile(`_.`)
)

func snake(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")) }

func camel(name string) string {
	return underscore.ReplaceAllStringFunc(snake(name), func(s string) string { return strings.ToUpper(s[1:]) })
}

var styles = map[string]func(string) string{
	"Pascal":    func(name string) string { return name },
	"snake":     snake,
	"camel":     camel,
	"rss_snake": func(name string) string { return "rss_" + snake(name) },
}

// Style sets how the names of types, fields and functions are written.
func (a *api) Style(types, fields, functions string) string {
	for _, o := range a.Objects {
		o.Name = styles[types](o.ID)
		for _, f := range o.Fields {
			f.Name = styles[fields](f.ID)
		}
	}
	for _, op := range a.Operations {
		op.Name = styles[functions](op.ID)
	}
	return ""
}

// Rename takes words such as Context=Run and Answer.tool_calls=calls.
// The name "-" leaves out a field, or a type that the SDK has by hand.
func (a *api) Rename(pairs string) (string, error) {
	for pair := range strings.FieldsSeq(pairs) {
		key, name, _ := strings.Cut(pair, "=")
		found := a.find(key)
		if found == nil {
			return "", fmt.Errorf("the description has no %s", key)
		}
		found.Name = name
	}
	a.Objects = slices.DeleteFunc(a.Objects, func(o *object) bool { return o.Name == "-" })
	for _, o := range a.Objects {
		o.Fields = slices.DeleteFunc(o.Fields, func(f *field) bool { return f.Name == "-" })
	}
	return "", nil
}

func (a *api) find(key string) *symbol {
	for _, o := range a.Objects {
		if o.ID == key {
			return &o.symbol
		}
		for _, f := range o.Fields {
			if o.ID+"."+f.JSON == key {
				return &f.symbol
			}
		}
	}
	return nil
}

// Table gives the code for fields, a row to a line:
//
//	keys ; type in a reply ; how to read it ; type in a request ; how to write it
//
// A key is a kind, a kind and "!" for a required field, or one field, as in Size.window.
// The most specific cell that is not empty applies. In it, $ is the value, # is the
// field's quoted JSON name, and @ is the name of the struct that it holds.
func (a *api) Table(text string) (string, error) {
	for line := range strings.Lines(text) {
		cells := strings.Split(line, ";")
		for key := range strings.FieldsSeq(cells[0]) {
			if strings.Contains(key, ".") && a.find(key) == nil {
				return "", fmt.Errorf("the description has no %s", key)
			}
			a.rows[key] = cells[1:]
		}
	}
	return "", nil
}

// These four return the field's cells of the table.

func (f *field) ReplyType() (string, error)         { return f.cell(0, "") }
func (f *field) Read(value string) (string, error)  { return f.cell(1, value) }
func (f *field) RequestType() (string, error)       { return f.cell(2, "") }
func (f *field) Write(value string) (string, error) { return f.cell(3, value) }

// Type is the one to declare. An object that goes both ways has the types of a reply.
func (f *field) Type() (string, error) {
	if f.owner.Received {
		return f.ReplyType()
	}
	return f.RequestType()
}

func (f *field) cell(column int, value string) (string, error) {
	keys := []string{f.owner.ID + "." + f.JSON, f.kind}
	if f.Required {
		keys = slices.Insert(keys, 1, f.kind+"!")
	}
	held := ""
	if f.Object != nil {
		held = f.Object.Name
	}
	for _, key := range keys {
		if row := f.api.rows[key]; column < len(row) && strings.TrimSpace(row[column]) != "" {
			return strings.NewReplacer("$", value, "#", `"`+f.JSON+`"`, "@", held).Replace(strings.TrimSpace(row[column])), nil
		}
	}
	return "", fmt.Errorf("the table has nothing in column %d for any of %q", column+2, keys)
}
