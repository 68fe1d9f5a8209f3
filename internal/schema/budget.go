package schema

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxSteps = 500_000 // each may leave an error behind, so this bounds memory too
	maxTime  = 5 * time.Second
)

var errTooCostly = errors.New("the schema takes too much work to check")

// A budget stops a check that has gone on too long: a few nested references
// can cost exponential time. The library cannot be cancelled, so the budget
// panics out of the hooks that it offers.
type budget struct {
	steps    int
	deadline time.Time
	stop     <-chan struct{}
}

// open refills the budget. Defer its result, which turns a panic into an error.
func (b *budget) open(ctx context.Context) func(*error) {
	*b = budget{deadline: time.Now().Add(maxTime), stop: ctx.Done()}
	return func(err *error) {
		if cause := recover(); cause != nil {
			*err = fmt.Errorf("cannot check against the schema: %v", cause)
		}
	}
}

func (b *budget) spend(steps int) {
	if b.steps += steps; b.steps > maxSteps || time.Now().After(b.deadline) {
		panic(errTooCostly)
	}
	select {
	case <-b.stop:
		panic(context.Canceled)
	default:
	}
}

// watch collects every subschema as it is compiled. Calling its result makes
// each of them spend a step, as a format, which runs before its references do.
func (b *budget) watch(compiler *jsonschema.Compiler) func() {
	var parts []*jsonschema.Schema
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL: "rssrun:///budget",
		Compile: func(ctx *jsonschema.CompilerContext, _ map[string]any) (jsonschema.SchemaExt, error) {
			b.spend(1)
			parts = append(parts, ctx.Enqueue(nil))
			return nil, nil
		},
	})
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		b.spend(1)
		compiled, err := regexp.Compile(pattern)
		return budgetedPattern{compiled, b}, err
	})
	return func() {
		for _, part := range parts {
			format, fanOut := part.Format, len(part.AllOf)+len(part.AnyOf)+len(part.OneOf)
			if format == nil {
				format = &jsonschema.Format{Validate: func(any) error { return nil }}
			}
			part.Format = &jsonschema.Format{Name: format.Name, Validate: func(value any) error {
				b.spend(1 + fanOut + memberCount(value))
				return format.Validate(value)
			}}
		}
	}
}

// memberCount pays ahead for children whose check may fail before it reaches a hook.
func memberCount(value any) int {
	switch value := value.(type) {
	case []any:
		return len(value)
	case map[string]any:
		return len(value)
	default:
		return 0
	}
}

type budgetedPattern struct {
	*regexp.Regexp
	budget *budget
}

func (p budgetedPattern) MatchString(text string) bool {
	return p.MatchReader(budgetedText{strings.NewReader(text), p.budget})
}

type budgetedText struct {
	*strings.Reader
	budget *budget
}

func (t budgetedText) ReadRune() (rune, int, error) {
	if t.Len()%64 < 4 {
		t.budget.spend(0)
	}
	return t.Reader.ReadRune()
}
