package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/tool"
)

const maxFields = 100

// A fieldSchema is the part of JSON Schema that the protocol allows in a form.
type fieldSchema struct {
	Type, Title, Description string
	Default                  any
	Const                    string
	Enum, EnumNames          []string
	OneOf, AnyOf             []fieldSchema
	Items                    *fieldSchema
}

// formFields lists a form's required fields first. The SDK does not keep the server's order.
func formFields(requested any) (fields []*tool.Field, _ error) {
	var form struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	text, err := json.Marshal(requested)
	if err != nil || len(text) > maxSchemaBytes || json.Unmarshal(text, &form) != nil || len(form.Properties) > maxFields {
		return nil, errors.New("its form is too large, or is not one")
	}
	var optional []*tool.Field
	for _, name := range slices.Sorted(maps.Keys(form.Properties)) {
		field := formField(name, form.Properties[name])
		if field.Required = slices.Contains(form.Required, name); field.Required {
			fields = append(fields, field)
		} else {
			optional = append(optional, field)
		}
	}
	return append(fields, optional...), nil
}

func formField(name string, text json.RawMessage) *tool.Field {
	var given fieldSchema
	_ = json.Unmarshal(text, &given) // a keyword of another shape is not shown, but is still checked
	field := &tool.Field{Name: name, Title: given.Title, Description: given.Description, Type: cmp.Or(given.Type, "string"), Value: given.Default}
	options := cmp.Or(given.Items, &given)
	for i, value := range options.Enum {
		choice := tool.Choice{Value: value}
		if i < len(options.EnumNames) {
			choice.Title = options.EnumNames[i]
		}
		field.Choices = append(field.Choices, choice)
	}
	for _, option := range slices.Concat(options.OneOf, options.AnyOf) {
		field.Choices = append(field.Choices, tool.Choice{Value: option.Const, Title: option.Title})
	}
	if field.Type != "string" && field.Type != "array" {
		field.Choices = nil
	}
	if compiled, err := schema.Compile(text); err == nil {
		field.Check = func(value any) error { return compiled.Check(context.Background(), []byte(encode(value, ""))) }
	}
	return field
}
