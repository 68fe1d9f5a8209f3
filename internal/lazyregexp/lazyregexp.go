// Package lazyregexp keeps the compiling of regular expressions out of start-up.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New returns a function that compiles source on first use, and panics if it is invalid.
func New(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
