package toolcall

import (
	"context"
	"encoding/json"

	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/tool"
)

// Meant returns what a call to one of the host's tools runs with. If the call will be refused, that is what was sent.
func Meant(ctx context.Context, tools *tool.Registry, name, sent string) string {
	meant, err := tools.Arguments(ctx, name, state.Arguments(sent))
	if err != nil {
		return sent
	}
	return string(meant)
}

// PathIn returns the path or cwd among a call's arguments.
func PathIn(arguments string) string {
	var named struct{ Path, Cwd string }
	_ = json.Unmarshal([]byte(arguments), &named) // a bad call is refused when it is dispatched
	return named.Path + named.Cwd
}
