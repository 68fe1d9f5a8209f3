// Package schemas compiles the JSON Schemas that a loop brings, and checks values against them.
package schemas

import (
	"context"
	"encoding/json"

	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/schema"
)

// A Cache keeps recent schemas, as a loop sends the same few each turn. The zero value is ready.
type Cache struct{ compiled map[string]*schema.Schema }

// Compile refuses the request if the schema cannot be used.
func (c *Cache) Compile(text json.RawMessage) (*schema.Schema, error) {
	const kept = 64
	if compiled := c.compiled[string(text)]; compiled != nil {
		return compiled, nil
	}
	compiled, err := schema.Compile(text)
	if err != nil {
		return nil, fault.New(wire.BadRequest, "%v", err)
	}
	if c.compiled == nil || len(c.compiled) == kept {
		c.compiled = map[string]*schema.Schema{}
	}
	c.compiled[string(text)] = compiled
	return compiled, nil
}

// Validate is schema.validate.
func (c *Cache) Validate(ctx context.Context, request *wire.ValidateRequest) (answer wire.Validation, err error) {
	compiled, err := c.Compile(request.Schema)
	if err != nil {
		return answer, err
	}
	text := request.Value
	if request.Text != nil {
		text = []byte(*request.Text)
	}
	if request.Extract {
		answer.Value, err = compiled.Extract(ctx, string(text))
	} else {
		err = compiled.Check(ctx, text)
	}
	if answer.Valid = err == nil; err != nil {
		answer = wire.Validation{Problem: err.Error()}
	}
	return answer, context.Cause(ctx)
}
