package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Question is what a running call asks a person, through [Call.Ask]: to
// agree, to fill in a form, or to visit a page. Its text is not to be trusted.
type Question struct {
	// From names who asks, such as `MCP server "tracker"`.
	From string
	// Message says what is wanted, and why.
	Message string
	// URL, if set, is a page for the person to open. Nothing opens it for them.
	URL string
	// Fields are the form, if there is one. Whoever asks the person fills them in.
	Fields []*Field
}

// A Field is one value of a form.
type Field struct {
	// Name is unique in the form. Title and Description are for the person, and may be empty.
	Name, Title, Description string
	// Type is "string", "number", "integer", "boolean", or "array" for any number of the Choices.
	Type string
	// Choices, if there are any, are the only values.
	Choices []Choice
	// Required means that the form cannot be accepted while Value is nil.
	Required bool
	// Value starts as the default, or nil. [Field.Set] changes it.
	Value any
	// Check, if set, says what is wrong with a value of the right type.
	Check func(value any) error
}

// A Choice is a value, and what a person calls it.
type Choice struct{ Value, Title string }

// Complete reports whether each required field has a value.
func (q *Question) Complete() bool {
	return !slices.ContainsFunc(q.Fields, func(f *Field) bool { return f.Required && f.Value == nil })
}

// Label is what to call the field.
func (f *Field) Label() string { return cmp.Or(f.Title, f.Name) }

// Text spells the value as [Field.Set] reads it. It is empty if there is none.
func (f *Field) Text() string {
	switch value := f.Value.(type) {
	case nil:
		return ""
	case bool:
		return map[bool]string{true: "yes", false: "no"}[value]
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = fmt.Sprint(item)
		}
		return strings.Join(items, ", ")
	}
	return fmt.Sprint(f.Value)
}

// Set takes what a person typed: yes or no for a boolean, and a choice's value, title or
// number from 1, with commas between several. Nothing keeps the value. An error is for the person to read.
func (f *Field) Set(typed string) error {
	if typed = strings.TrimSpace(typed); typed == "" {
		if f.Required && f.Value == nil {
			return errors.New("this one is required")
		}
		return nil
	}
	value, err := f.parse(typed)
	if err == nil && f.Check != nil {
		err = f.Check(value)
	}
	if err == nil {
		f.Value = value
	}
	return err
}

func (f *Field) parse(typed string) (any, error) {
	switch f.Type {
	case "boolean":
		if value, known := map[string]bool{"y": true, "yes": true, "true": true, "n": false, "no": false, "false": false}[strings.ToLower(typed)]; known {
			return value, nil
		}
		return nil, errors.New("answer yes or no")
	case "integer":
		if value, err := strconv.ParseInt(typed, 10, 64); err == nil {
			return value, nil
		}
		return nil, errors.New("give a whole number")
	case "number":
		var value *float64
		if json.Unmarshal([]byte(typed), &value) != nil || value == nil {
			return nil, errors.New("give a number, such as 2.5")
		}
		return *value, nil
	case "array":
		values := []any{}
		for item := range strings.SplitSeq(typed, ",") {
			value, err := f.choose(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		return values, nil
	}
	return f.choose(typed)
}

func (f *Field) choose(typed string) (string, error) {
	if len(f.Choices) == 0 || slices.ContainsFunc(f.Choices, func(c Choice) bool { return c.Value == typed }) {
		return typed, nil
	}
	for _, choice := range f.Choices {
		if strings.EqualFold(typed, choice.Value) || typed != "" && strings.EqualFold(typed, choice.Title) {
			return choice.Value, nil
		}
	}
	if number, err := strconv.Atoi(typed); err == nil && number >= 1 && number <= len(f.Choices) {
		return f.Choices[number-1].Value, nil
	}
	return "", fmt.Errorf("%.80q is not one of the choices", typed)
}
