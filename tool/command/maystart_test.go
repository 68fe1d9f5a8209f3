//go:build linux || darwin

package command

import (
	"errors"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
)

func TestACommandStartsOnlyIfItStillMay(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *fixture{
		"unconfined": func(t *testing.T) *fixture { return newFixture(t, Options{}) },
		"confined":   func(t *testing.T) *fixture { return newConfined(t, grants.Options{}) },
	} {
		t.Run(name, func(t *testing.T) {
			f, refusal := open(t), errors.New("the lease has lapsed")
			f.options.MayStart = func() error { return refusal }
			if result := f.sh("echo >effect"); result.OK || !strings.Contains(result.Content, refusal.Error()) {
				t.Errorf("got %s", result.Content)
			}
			refusal = nil
			f.succeeds("test ! -e effect")
		})
	}
}
