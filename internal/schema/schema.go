// Package schema checks JSON against schemas that nobody vouches for. A schema
// can refer only to itself, and a check ends within a fixed budget.
package schema

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxSchemaBytes  = 1 << 20
	maxSchemaValues = 20_000 // compiling is quadratic in these
	maxValues       = 1_000_000
	maxDepth        = 128
	maxProblems     = 8
	maxProblemBytes = 400
	location        = "rssrun:///schema.json"
)

// A Schema is safe for concurrent use.
type Schema struct {
	text     string
	mu       sync.Mutex
	compiled *jsonschema.Schema
	budget   budget
}

// build is [Compile] without the sharing.
func build(text []byte) (_ *Schema, err error) {
	if len(text) > maxSchemaBytes {
		return nil, fmt.Errorf("the schema is over %d bytes", maxSchemaBytes)
	}
	document, err := parse(text, maxSchemaValues)
	if err != nil {
		return nil, fmt.Errorf("the schema %w", err)
	}
	schema := &Schema{text: string(text)}
	defer schema.budget.open(context.Background())(&err)

	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	meter := schema.budget.watch(compiler)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	if schema.compiled, err = compiler.Compile(location); err != nil {
		return nil, fmt.Errorf("the schema is not valid: %s", explain(err))
	}
	meter()
	return schema, nil
}

// Check returns nil if text is JSON that meets the schema, and otherwise says
// why in words that a model can act on.
func (s *Schema) Check(ctx context.Context, text []byte) error {
	value, err := parse(text, maxValues)
	if err != nil {
		return fmt.Errorf("the text %w", err)
	}
	return s.validate(ctx, value)
}

func (s *Schema) validate(ctx context.Context, value any) (err error) {
	s = s.locked()
	defer s.mu.Unlock()
	defer s.budget.open(ctx)(&err)
	if err := s.compiled.Validate(value); err != nil {
		return errors.New(explain(err))
	}
	return nil
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to its own parts")
}

func parse(text []byte, mostValues int) (any, error) {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("is not JSON: %w", err)
	}
	if err := CheckShape(text, mostValues); err != nil {
		return nil, err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil && AnyLeaf(value, isHugeNumber) {
		err = errors.New("holds a number that is out of range")
	}
	return value, err
}

// isHugeNumber finds a number whose exact value, which the library works out, would take long.
func isHugeNumber(value any) bool {
	const maxDigits, maxExponent = 400, 400
	number, _ := value.(json.Number)
	_, exponent, _ := strings.Cut(strings.ToLower(string(number)), "e")
	power, _ := strconv.Atoi(cmp.Or(exponent, "0"))
	return len(number) > maxDigits || power > maxExponent || power < -maxExponent
}

// Members returns the values in a decoded object or list, and nil for anything else.
func Members(value any) []any {
	if object, ok := value.(map[string]any); ok {
		return slices.Collect(maps.Values(object))
	}
	list, _ := value.([]any)
	return list
}

// AnyLeaf reports whether test holds for any value in decoded JSON that is neither an object nor a list.
func AnyLeaf(value any, test func(any) bool) bool {
	switch value.(type) {
	case map[string]any, []any:
		return slices.ContainsFunc(Members(value), func(member any) bool { return AnyLeaf(member, test) })
	}
	return test(value)
}

// CheckShape bounds the depth of JSON text and the number of its values, so
// that decoding it cannot take many times its size in memory.
func CheckShape(text []byte, mostValues int) error {
	depth, values, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth, values = depth+1, values+1
		case c == '}' || c == ']':
			depth--
		case c == ',':
			values++
		}
		if depth > maxDepth {
			return fmt.Errorf("is nested more than %d deep", maxDepth)
		}
		if values > mostValues {
			return fmt.Errorf("holds more than %d values", mostValues)
		}
	}
	return nil
}

// explain lists the innermost failures, in an order that does not vary.
func explain(err error) string {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return strings.ReplaceAll(err.Error(), location, "")
	}
	var problems []string
	var collect func(*jsonschema.ValidationError)
	collect = func(failure *jsonschema.ValidationError) {
		if len(failure.Causes) == 0 {
			problem := strings.TrimPrefix(failure.Error(), "at '': ")
			problems = append(problems, strings.ToValidUTF8(problem[:min(len(problem), maxProblemBytes)], ""))
		}
		for _, cause := range failure.Causes {
			if len(problems) < 4*maxProblems {
				collect(cause)
			}
		}
	}
	collect(failure)
	slices.Sort(problems)
	problems = slices.Compact(problems)
	return strings.Join(problems[:min(len(problems), maxProblems)], "; ")
}
