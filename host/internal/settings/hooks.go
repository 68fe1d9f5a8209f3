package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/host/api"
)

// CheckHooks reports a hook that cannot mean anything.
func CheckHooks(hooks []api.Hook) error {
	for i, hook := range hooks {
		if err := checkHook(hook); err != nil {
			return fmt.Errorf("hook %d: %w", i+1, err)
		}
	}
	return nil
}

func checkHook(hook api.Hook) error {
	switch {
	case hook.On != api.BeforeTool && hook.On != api.AfterTool && hook.On != api.AtFinish:
		return fmt.Errorf(`on is %q, and must be "before", "after" or "finish"`, hook.On)
	case hook.On == api.AtFinish && hook.Tool != "":
		return errors.New("a finish hook is for no tool; leave the tool out")
	case !doublestar.ValidatePattern(hook.Tool):
		return errors.New("its tool has an unclosed [ or {")
	case strings.ContainsAny(hook.Tool, "| "), strings.Contains(hook.Tool, ",") && !strings.Contains(hook.Tool, "{"):
		return fmt.Errorf(`no tool can be called %q; write several as "{write_file,patch}"`, hook.Tool)
	case len(hook.Argv) == 0 || strings.TrimSpace(hook.Argv[0]) == "":
		return errors.New(`it needs an argv that starts with a program, as in ["./check.sh"]`)
	case strings.Contains(strings.Split(strings.ReplaceAll(hook.Argv[0], `\`, "/"), "/")[0], " "):
		return errors.New(`argv takes one item a word, as in ["make", "test"]; give a line for a shell as ["sh", "-c", "LINE"]`)
	case slices.ContainsFunc(hook.Argv, func(word string) bool { return strings.Contains(word, "\x00") }):
		return errors.New("its argv holds a NUL byte")
	case hook.Timeout < 0:
		return errors.New("its timeout cannot be negative")
	}
	return nil
}
