package inbox

import (
	"bytes"
	"encoding/json"

	"github.com/rssrun/rssrun/internal/plainjson"
)

// RedactJSON applies a redactor's function to valid JSON, and keeps it valid. The whole text
// comes first, since a field's name can give a secret away. Then comes each string and number,
// as it reads without its escapes.
func RedactJSON(value json.RawMessage, redact func(string) string) json.RawMessage {
	whole := []byte(redact(string(value)))
	if json.Valid(whole) {
		value = whole
	}
	var out []byte
	decoder, copied := json.NewDecoder(bytes.NewReader(value)), int64(0)
	decoder.UseNumber()
	for {
		before := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			break
		}
		text, _ := token.(string)
		if number, ok := token.(json.Number); ok {
			text = number.String()
		}
		if clean := redact(text); clean != text {
			end := decoder.InputOffset()
			start := end - int64(len(bytes.TrimLeft(value[before:end], " \t\r\n,:")))
			quoted, _ := plainjson.Marshal(clean) // a string always encodes
			out, copied = append(append(out, value[copied:start]...), quoted...), end
		}
	}
	out = append(out, value[copied:]...)
	if !json.Valid(whole) && redact(string(out)) != string(out) { // a secret that no one string holds
		out, _ = plainjson.Marshal(redact(string(out)))
	}
	return out
}
