package command

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/rssrun/rssrun/tool"
)

func decode(call tool.Call, args any) error {
	err := json.Unmarshal(call.Arguments, args)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return tool.Errorf(tool.InvalidArguments, "%s cannot be %.40s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return tool.Errorf(tool.InvalidArguments, "the arguments are not valid JSON: %v", err)
	}
	return nil
}

// milliseconds is a float because JSON Schema counts 10.0 and 1e3 as integers.
type milliseconds float64

const maxTimeout = 24 * time.Hour

func (ms milliseconds) duration() time.Duration {
	return time.Duration(min(max(ms, 0), milliseconds(maxTimeout.Milliseconds()))) * time.Millisecond
}
