package schema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rssrun/rssrun/internal/plainjson"
)

// Coerce returns a call's arguments as the model meant them. A value of the
// wrong type is converted if it has one plain meaning, and a placeholder that an
// optional field does not accept is left out. A value that meets its schema stays
// as it is, except that an integer written as 2.0 becomes 2.
//
// If the arguments still miss the schema, Coerce says why, and returns as much as it could convert.
func (s *Schema) Coerce(ctx context.Context, text []byte) ([]byte, error) {
	value, err := parse(text, maxValues)
	if err != nil {
		return text, fmt.Errorf("the text %w", err)
	}
	problem := s.validate(ctx, value)
	if problem == nil && !hasWholeDecimal(value) {
		return text, nil
	}
	meant, doubts, err := s.coerce(ctx, value)
	if err != nil {
		return text, problem
	}
	if !reflect.DeepEqual(meant, value) {
		if text, err = plainjson.Marshal(meant); err != nil {
			return nil, err
		}
		problem = s.Check(ctx, text)
	}
	if problem != nil && len(doubts) > 0 {
		slices.Sort(doubts)
		doubts = slices.Compact(doubts)
		problem = errors.New(problem.Error() + "; " + strings.Join(doubts[:min(len(doubts), maxProblems)], "; "))
	}
	return text, problem
}

func (s *Schema) coerce(ctx context.Context, value any) (_ any, doubts []string, err error) {
	s = s.locked()
	defer s.mu.Unlock()
	defer s.budget.open(ctx)(&err)
	if isPlaceholder(value) && s.compiled.Validate(value) != nil {
		value = map[string]any{} // no arguments
	}
	c := coercion{budget: &s.budget}
	value, _ = c.fit(s.compiled, value, field{name: "the arguments"})
	return value, c.doubts, nil
}

// A coercion is one walk over a value and its schema. It never changes a value
// in place, since each alternative of a union starts from the same one.
type coercion struct {
	budget *budget
	depth  int
	doubts []string // why values were not converted
}

// A field is the property that holds a value, or the list that the value is in.
type field struct {
	name     string
	optional bool
}

func (c *coercion) doubt(at field, format string, args ...any) {
	c.doubts = append(c.doubts, fmt.Sprintf("%.80s ", at.name)+fmt.Sprintf(format, args...))
}

func (c *coercion) meets(schema *jsonschema.Schema, value any) bool {
	c.budget.spend(1)
	return schema.Validate(value) == nil
}

// fit returns what value means under schema, and whether that meets it. If not,
// it returns the nearest that it got, so that the error is about the real fault.
func (c *coercion) fit(schema *jsonschema.Schema, value any, at field) (any, bool) {
	if c.meets(schema, value) {
		if !hasWholeDecimal(value) {
			return value, true
		}
		if plain := c.fitParts(schema, asInteger(schema, value), at); c.meets(schema, plain) {
			return plain, true
		}
		return value, true
	}
	if isPlaceholder(value) {
		if (!at.optional || spellsNull(value)) && c.meets(schema, nil) {
			return nil, true
		}
		return value, false
	}
	nearest := c.fitParts(schema, value, at)
	if c.meets(schema, nearest) {
		return nearest, true
	}
	for _, reading := range c.readings(schema, value, at) {
		if reading = c.fitParts(schema, asInteger(schema, reading), at); c.meets(schema, reading) {
			return reading, true
		}
		if !namesTypeOf(schema, nearest) && namesTypeOf(schema, reading) {
			nearest = reading
		}
	}
	return nearest, false
}

// fitParts fits the members of an object or a list, under each schema that applies to it.
func (c *coercion) fitParts(schema *jsonschema.Schema, value any, at field) any {
	if schema == nil || memberCount(value) == 0 || c.depth > 2*maxDepth { // references can form a cycle
		return value
	}
	c.budget.spend(1)
	c.depth++
	defer func() { c.depth-- }()

	switch whole := value.(type) {
	case map[string]any:
		value = c.fitProperties(schema, whole)
	case []any:
		value = c.fitItems(schema, whole, at)
	}
	value = c.fitParts(schema.Ref, value, at)
	for _, part := range schema.AllOf {
		value = c.fitParts(part, value, at)
	}
	value = c.fitUnion(schema.OneOf, c.fitUnion(schema.AnyOf, value, at), at)
	switch {
	case schema.If == nil:
		return value
	case c.meets(schema.If, value):
		return c.fitParts(schema.Then, value, at)
	default:
		return c.fitParts(schema.Else, value, at)
	}
}

func (c *coercion) fitProperties(schema *jsonschema.Schema, object map[string]any) map[string]any {
	fitted := maps.Clone(object)
	for name, value := range object {
		property := propertySchema(schema, name)
		if property == nil {
			if value == nil && schema.AdditionalProperties == false {
				delete(fitted, name)
			}
			continue
		}
		at := field{name: name, optional: !slices.Contains(schema.Required, name)}
		meant, ok := c.fit(property, value, at)
		if fitted[name] = meant; !ok && at.optional && meansAbsent(property, meant) {
			delete(fitted, name)
		}
	}
	return fitted
}

func (c *coercion) fitItems(schema *jsonschema.Schema, list []any, at field) []any {
	fitted := slices.Clone(list)
	for i, value := range list {
		if item := itemSchema(schema, i); item != nil {
			fitted[i], _ = c.fit(item, value, field{name: at.name})
		}
	}
	return fitted
}

// fitUnion converts a value only if all the alternatives that can take it agree on the result.
func (c *coercion) fitUnion(alternatives []*jsonschema.Schema, value any, at field) any {
	if i := slices.IndexFunc(alternatives, func(s *jsonschema.Schema) bool { return c.meets(s, value) }); i >= 0 {
		return c.fitParts(alternatives[i], value, at)
	}
	var fits, misses []any
	for _, alternative := range alternatives {
		if fitted := c.fitParts(alternative, value, at); c.meets(alternative, fitted) {
			fits = append(fits, fitted)
		} else if namesTypeOf(alternative, value) {
			misses = append(misses, fitted)
		}
	}
	switch fits = slices.CompactFunc(fits, reflect.DeepEqual); {
	case len(fits) == 1:
		return fits[0]
	case len(fits) > 1:
		c.doubt(at, "can be read in more than one way, so send exactly the types of the schema")
	case len(misses) == 1:
		return misses[0]
	}
	return value
}
