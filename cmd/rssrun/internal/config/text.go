package config

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/rssrun/rssrun/internal/textfile"
)

const maxInputBytes = 16 << 20

// ReadPrompt reads a prompt from standard input, less the blank space at its end.
func ReadPrompt(stdin io.Reader) (string, error) {
	text, err := textfile.ReadString("the prompt on standard input", stdin, maxInputBytes)
	return strings.TrimRight(text, " \t\n"), err
}

// ReadInput reads a file of JSON for a loop.
func ReadInput(path string) (json.RawMessage, error) {
	return readJSON(path, "--input takes a file of JSON")
}

// ReadSchema reads the JSON Schema that an answer must meet.
func ReadSchema(path string) (json.RawMessage, error) {
	return readJSON(path, "--output-schema takes a file of JSON Schema")
}

func readJSON(path, advice string) (json.RawMessage, error) {
	text, err := textfile.Read(path, maxInputBytes)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	return textfile.CompactJSON(path, text)
}
