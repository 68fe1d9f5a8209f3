package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// CompactJSON returns the one JSON value in text. Errors call it name.
func CompactJSON(name string, text []byte) (json.RawMessage, error) {
	// Unlike Compact, Unmarshal says where a fault is.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		at := max(syntax.Offset-1, 0)
		line := 1 + bytes.Count(text[:at], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: the file must hold one JSON value: %s", name, line, explainSyntax(syntax.Error(), text[at:]))
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, text)
	return compact.Bytes(), err
}
