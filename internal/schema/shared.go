package schema

import (
	"runtime"
	"sync"
	"weak"
)

// inUse holds a weak pointer to each live Schema, by its text. Every run brings
// the same few, and would otherwise compile and keep 60 KiB of its own.
var inUse sync.Map

// Compile reads a JSON Schema, by default of draft 2020-12.
func Compile(text []byte) (*Schema, error) {
	if pointer, found := inUse.Load(string(text)); found {
		if schema := pointer.(weak.Pointer[Schema]).Value(); schema != nil {
			return schema, nil
		}
	}
	schema, err := build(text)
	if err != nil {
		return nil, err
	}
	pointer := weak.Make(schema)
	inUse.Store(schema.text, pointer)
	runtime.AddCleanup(schema, func(text string) { inUse.CompareAndDelete(text, pointer) }, schema.text)
	return schema, nil
}

// locked returns the schema with its lock held. If it is busy, that is a new copy,
// so that one run's slow check never holds up another run.
func (s *Schema) locked() *Schema {
	if s.mu.TryLock() {
		return s
	}
	if spare, err := build([]byte(s.text)); err == nil {
		s = spare
	}
	s.mu.Lock()
	return s
}
