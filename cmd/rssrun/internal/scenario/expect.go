package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/host"
)

// slack covers a language's short naps, which are real, and leave the clock as it is.
const slack = 250 * time.Millisecond

// An expectation is the [expect] table. What it leaves out is not checked, but for the outcome.
type expectation struct {
	Outcome  string           `toml:"outcome"`
	Error    string           `toml:"error"`
	Text     *string          `toml:"text"`
	Contains string           `toml:"contains"`
	Value    any              `toml:"value"`
	Calls    *[]any           `toml:"calls"`
	Files    map[string]any   `toml:"files"`
	Elapsed  *config.Duration `toml:"elapsed"`

	value json.RawMessage
	calls []call
}

// A call is one that was made, or one that is expected.
type call struct {
	name      string
	arguments string // JSON; if expected, only the fields to check
	failure   *host.Error
}

func (e *expectation) parse() (err error) {
	if !slices.Contains([]string{"", "completed", "failed", "suspended"}, e.Outcome) {
		return fmt.Errorf("expect.outcome is %q, but must be completed, failed or suspended", e.Outcome)
	}
	if e.value, err = asJSON("expect.value", e.Value); err != nil {
		return err
	}
	for name, want := range e.Files {
		table, _ := want.(map[string]any)
		_, isPart := table["contains"].(string)
		_, isText := want.(string)
		if _, isBool := want.(bool); !isBool && !isText && (!isPart || len(table) > 1) {
			return fmt.Errorf(`expect.files: %q must be its text, { contains = "part" }, true or false; a name with a dot goes in quotes`, name)
		}
	}
	if e.Calls == nil {
		return nil
	}
	for i, written := range *e.Calls {
		want, err := parseCall(written)
		if err != nil {
			return fmt.Errorf("expect.calls: call %d: %w", i+1, err)
		}
		e.calls = append(e.calls, want)
	}
	return nil
}

func parseCall(written any) (want call, err error) {
	if name, ok := written.(string); ok {
		return call{name: name}, nil
	}
	table, _ := written.(map[string]any)
	for key, value := range table {
		switch text, isText := value.(string); {
		case key == "name" && isText:
			want.name = text
		case key == "error" && isText:
			want.failure = &host.Error{Code: text}
		case key == "arguments":
			arguments, err := asJSON(key, value)
			if err != nil {
				return want, err
			}
			want.arguments = string(arguments)
		default:
			return want, fmt.Errorf("it cannot have %s = %v; it has a name, arguments and an error code", key, value)
		}
	}
	if want.name == "" {
		return want, errors.New("it must be a tool's name, or a table with one")
	}
	return want, nil
}

func (e *expectation) check(seen *observation, workspace string) []error {
	failures := []error{e.checkOutcome(seen.outcome), e.checkCalls(seen.calls)}
	text := seen.outcome.Text
	if e.Text != nil && *e.Text != text {
		failures = append(failures, differs("the answer", *e.Text, text))
	}
	if !strings.Contains(text, e.Contains) {
		failures = append(failures, fmt.Errorf("the answer lacks %q: it is %q", e.Contains, clip(text)))
	}
	if e.value != nil && !reflect.DeepEqual(decode(string(e.value)), decode(string(seen.outcome.Value))) {
		failures = append(failures, fmt.Errorf("the value is %s, not %s", cmp.Or(clip(string(seen.outcome.Value)), "missing"), e.value))
	}
	// What ran on the clock may or may not have been part of a wait.
	if want := e.Elapsed; want != nil && (want.Duration < seen.skipped-slack || want.Duration > seen.skipped+seen.ran+slack) {
		failures = append(failures, fmt.Errorf("the run waited for %s, not %s", config.Duration{Duration: seen.skipped.Round(time.Millisecond)}, want))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Files)) {
		failures = append(failures, checkFile(workspace, name, e.Files[name]))
	}
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

func (e *expectation) checkOutcome(outcome host.Event) error {
	got, code, want := strings.TrimPrefix(string(outcome.Type), "run."), "", e.Outcome
	if outcome.Error != nil {
		code = outcome.Error.Code
	}
	if want == "" && e.Error == "" {
		want = "completed"
	}
	if (want == "" || want == got) && (e.Error == "" || e.Error == code) {
		return nil
	}
	if outcome.Error != nil {
		got += " with " + code + ": " + outcome.Error.Message
	}
	return fmt.Errorf("the outcome should be %s, but is %s", strings.TrimSpace(want+" "+e.Error), got)
}

func (e *expectation) checkCalls(made []call) error {
	if e.Calls == nil {
		return nil
	}
	if got, want := names(made), names(e.calls); !slices.Equal(got, want) {
		return fmt.Errorf("the calls are %q, not %q", got, want)
	}
	for i, want := range e.calls {
		got := made[i]
		switch {
		case want.arguments != "" && !covers(decode(got.arguments), decode(want.arguments)):
			return fmt.Errorf("call %d, %s, has the arguments %s, which do not include %s", i+1, got.name, clip(got.arguments), want.arguments)
		case want.failure == nil && got.failure != nil:
			return fmt.Errorf("call %d should succeed; if not, expect { name = %q, error = %q }", i+1, got.name, got.failure.Code)
		case want.failure != nil && (got.failure == nil || got.failure.Code != want.failure.Code):
			return fmt.Errorf("call %d, %s, should fail with %s", i+1, got.name, want.failure.Code)
		}
	}
	return nil
}

func names(calls []call) (names []string) {
	for _, c := range calls {
		names = append(names, c.name)
	}
	return names
}

func decode(text string) (value any) {
	_ = json.Unmarshal([]byte(text), &value) // broken JSON is nil, and so differs
	return value
}

// covers reports whether got has every field of want.
func covers(got, want any) bool {
	fields, ok := want.(map[string]any)
	if !ok {
		return reflect.DeepEqual(got, want)
	}
	object, ok := got.(map[string]any)
	for name, field := range fields {
		ok = ok && covers(object[name], field)
	}
	return ok
}

func checkFile(workspace, name string, want any) error {
	got, err := readFile(workspace, name)
	missing := errors.Is(err, fs.ErrNotExist)
	_, otherKind := errors.AsType[*fsconfine.KindError](err)
	switch {
	case want == false && missing, want == true && (err == nil || otherKind):
		return nil
	case want == false && (err == nil || otherKind):
		return fmt.Errorf("%s should not exist", name)
	case missing:
		return fmt.Errorf("%s is missing", name)
	case err != nil:
		return fmt.Errorf("cannot check %s: %w", name, err)
	}
	if table, ok := want.(map[string]any); ok {
		if part, _ := table["contains"].(string); !strings.Contains(got, part) {
			return fmt.Errorf("%s lacks %q: it holds %q", name, part, clip(got))
		}
	} else if text, _ := want.(string); text != got {
		return differs(name, text, got)
	}
	return nil
}

// readFile follows no link that a command made out of the workspace.
func readFile(workspace, name string) (string, error) {
	root, err := fsconfine.Open(workspace)
	if err != nil {
		return "", err
	}
	defer root.Close()
	resolved, err := root.Resolve(name)
	if err != nil {
		return "", err
	}
	file, err := root.OpenFile(resolved)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return string(content), err
}

func differs(what, want, got string) error {
	if strings.Count(want, "\n") < 2 || strings.Contains(want+got, "\r") {
		return fmt.Errorf("%s is %q, not %q", what, clip(got), clip(want))
	}
	return fmt.Errorf("%s differs:\n%s", what, clip(strings.TrimSpace(udiff.Unified("expected", "actual", want, got))))
}

func clip(text string) string {
	const most = 2000
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
