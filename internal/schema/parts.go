package schema

import (
	"encoding/json"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// anyPart reports whether test holds for a schema, or for one that it refers to or combines.
func anyPart(schema *jsonschema.Schema, test func(*jsonschema.Schema) bool) bool {
	seen := map[*jsonschema.Schema]bool{}
	var visit func(*jsonschema.Schema) bool
	visit = func(part *jsonschema.Schema) bool {
		if part == nil || seen[part] {
			return false
		}
		seen[part] = true
		return test(part) || visit(part.Ref) || slices.ContainsFunc(slices.Concat(part.AllOf, part.AnyOf, part.OneOf), visit)
	}
	return visit(schema)
}

// namesType reports whether a schema has name among its types.
func namesType(schema *jsonschema.Schema, name string) bool {
	return anyPart(schema, func(part *jsonschema.Schema) bool {
		return part.Types != nil && slices.Contains(part.Types.ToStrings(), name)
	})
}

func namesTypeOf(schema *jsonschema.Schema, value any) bool {
	switch value.(type) {
	case map[string]any:
		return namesType(schema, "object")
	case []any:
		return namesType(schema, "array")
	case string:
		return namesType(schema, "string")
	case json.Number:
		return namesType(schema, "number") || namesType(schema, "integer")
	case bool:
		return namesType(schema, "boolean")
	default:
		return namesType(schema, "null")
	}
}

// propertySchema returns nil for a property that the schema does not describe.
func propertySchema(schema *jsonschema.Schema, name string) *jsonschema.Schema {
	if property := schema.Properties[name]; property != nil {
		return property
	}
	var matched *jsonschema.Schema
	for pattern, property := range schema.PatternProperties {
		// The same one wins in whatever order the map yields them.
		if pattern.MatchString(name) && (matched == nil || property.Location < matched.Location) {
			matched = property
		}
	}
	if matched == nil {
		matched, _ = schema.AdditionalProperties.(*jsonschema.Schema)
	}
	return matched
}

// itemSchema returns nil for an item that the schema does not describe.
func itemSchema(schema *jsonschema.Schema, index int) *jsonschema.Schema {
	first, rest := schema.PrefixItems, schema.Items2020
	switch items := schema.Items.(type) { // drafts before 2020
	case *jsonschema.Schema:
		rest = items
	case []*jsonschema.Schema:
		first = items
		rest, _ = schema.AdditionalItems.(*jsonschema.Schema)
	}
	if index < len(first) {
		return first[index]
	}
	return rest
}
