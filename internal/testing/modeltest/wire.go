package modeltest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"regexp"
)

// Identifier matches the names that every protocol takes for a tool.
var Identifier = regexp.MustCompile(`^[\w-]{1,64}$`)

// JSON encodes a value, and panics if it cannot.
func JSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Halve cuts text in two between characters, for streaming.
func Halve(text string) (first, second string) {
	runes := []rune(text)
	return string(runes[:len(runes)/2]), string(runes[len(runes)/2:])
}

// TypedEvent is a server-sent event whose data has its type and more fields.
func TypedEvent(eventType string, fields map[string]any) string {
	data := object{"type": eventType}
	maps.Copy(data, fields)
	return "event: " + eventType + "\n" + Event(JSON(data))
}

// WriteStream sends each piece of an event stream as it is, and at once.
func WriteStream(w http.ResponseWriter, pieces ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, piece := range pieces {
		_, _ = io.WriteString(w, piece)
		w.(http.Flusher).Flush()
	}
}

// WriteJSON answers with a status and a body.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, JSON(body))
}
