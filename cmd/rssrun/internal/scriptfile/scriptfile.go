// Package scriptfile reads the TOML in which the turns of a scripted model are written.
package scriptfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/internal/textfile"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

const maxFileBytes = 64 << 20

var agentName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^a[1-9]\d*(/a[1-9]\d*)*$`) })

// A File is a script as it is written. A format that adds keys to it embeds it.
type File struct {
	Turns []fileTurn `toml:"turn"`
}

type fileTurn struct {
	Agent      string              `toml:"agent"`
	Text       string              `toml:"text"`
	Calls      []fileCall          `toml:"call"`
	Expect     string              `toml:"expect"`
	StopReason provider.StopReason `toml:"stop_reason"`
	Error      provider.ErrorKind  `toml:"error"`
}

type fileCall struct {
	Name      string `toml:"name"`
	Arguments any    `toml:"arguments"`
}

// Load reads the script in a file.
func Load(path string) (*script.Provider, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("read the script: %w", err)
	}
	return Parse(path, text)
}

// Parse reads a script from its text. Errors call it name.
func Parse(name string, text []byte) (*script.Provider, error) {
	var file File
	if err := textfile.DecodeTOML(name, text, &file); err != nil {
		return nil, err
	}
	if len(file.Turns) == 0 {
		return nil, fmt.Errorf("%s: the script is empty; add a [[turn]] with text or a [[turn.call]]", name)
	}
	return file.Provider(name)
}

// Provider returns the model that plays the file. Errors call it name.
func (f File) Provider(name string) (_ *script.Provider, err error) {
	turns := make([]script.Turn, len(f.Turns))
	for i, written := range f.Turns {
		if turns[i], err = written.turn(); err != nil {
			return nil, fmt.Errorf("%s: turn %d: %w", name, i+1, err)
		}
	}
	model := script.New(turns...)
	model.Name = name
	return model, nil
}

func (f fileTurn) turn() (script.Turn, error) {
	if f.Agent != "" && !agentName().MatchString(f.Agent) {
		return script.Turn{}, fmt.Errorf(`agent is %q, but children are named in order: "a1", "a2", and "a1/a1" for a child's child`, f.Agent)
	}
	if err := oneOf("stop_reason", f.StopReason,
		provider.StopEnd, provider.StopToolCalls, provider.StopLength, provider.StopRefusal); err != nil {
		return script.Turn{}, err
	}
	if err := oneOf("error", f.Error,
		provider.Auth, provider.RateLimit, provider.Quota, provider.Overloaded, provider.Unreachable,
		provider.ContextOverflow, provider.Refusal, provider.BadRequest, provider.FirstByteTimeout,
		provider.IdleTimeout, provider.Protocol, provider.InvalidAnswer, provider.TooLarge); err != nil {
		return script.Turn{}, err
	}
	if f.Error != "" && (len(f.Calls) > 0 || f.StopReason != "") {
		return script.Turn{}, errors.New("a turn with an error gives no answer; remove its calls and stop_reason")
	}
	turn := script.Turn{Agent: f.Agent, Text: f.Text, Expect: f.Expect, StopReason: f.StopReason, Error: f.Error}
	for i, written := range f.Calls {
		call, err := written.call()
		if err != nil {
			return script.Turn{}, fmt.Errorf("call %d: %w", i+1, err)
		}
		turn.Calls = append(turn.Calls, call)
	}
	return turn, nil
}

func oneOf[T ~string](key string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, but must be one of %q", key, value, allowed)
}

func (f fileCall) call() (script.Call, error) {
	if f.Name == "" {
		return script.Call{}, errors.New("name is missing; say which tool to call")
	}
	switch arguments := f.Arguments.(type) {
	case nil:
		return script.Call{Name: f.Name}, nil
	case string:
		return script.Call{Name: f.Name, Arguments: arguments}, nil
	case map[string]any:
		text, err := plainjson.Marshal(arguments)
		if err != nil {
			return script.Call{}, fmt.Errorf("arguments have no JSON form: %w", err)
		}
		return script.Call{Name: f.Name, Arguments: string(text)}, nil
	default:
		return script.Call{}, errors.New("arguments must be a table, or a string of JSON")
	}
}
