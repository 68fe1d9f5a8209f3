package exchange

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
)

// A report is what a server said about a failure.
type report struct {
	message  string // for people
	text     string // the message with its codes, in lower case, for matching
	status   int    // an HTTP status given inside the body
	window   int
	rejected string // the model's answer, if that was the fault
}

var pageTitle = lazyregexp.New(`(?is)<(?:title|h1)[^>]*>([^<]+)`)

// parseReport reads an error body: JSON in any vendor's shape, a page, or text.
func parseReport(body []byte) report {
	body = bytes.TrimSpace(body[:min(len(body), maxErrorBytes)])
	var value any
	if json.Unmarshal(body, &value) == nil {
		r := reportIn(value)
		r.message = cmp.Or(r.message, string(body))
		r.text = strings.ToLower(r.message + " " + r.text)
		return r
	}
	message := string(body)
	if strings.HasPrefix(message, "<") {
		message = "a web page"
		if title := pageTitle().FindSubmatch(body); title != nil {
			message += ": " + html.UnescapeString(string(title[1]))
		}
	}
	return report{message: message, text: strings.ToLower(message)}
}

// reportIn finds the message, which vendors nest differently, and gathers the
// codes on the way to it.
func reportIn(value any) (r report) {
	switch value := value.(type) {
	case string:
		r.message = value
	case []any:
		if len(value) > 0 {
			r = reportIn(value[0])
		}
	case map[string]any:
		for _, key := range []string{"error", "message", "detail", "msg", "errors"} {
			if inner := reportIn(value[key]); r.message == "" && (inner.message != "" || inner.text != "") {
				r = inner
			}
		}
		r.annotate(value)
	}
	return r
}

func (r *report) annotate(fields map[string]any) {
	for _, key := range []string{"code", "type", "status", "status_code", "details"} {
		if fields[key] == nil {
			continue
		}
		code := fmt.Sprint(fields[key])
		r.text += " " + code
		if status, _ := strconv.Atoi(code); r.status == 0 && status >= 400 && status < 600 {
			r.status = status
		}
	}
	// These say which field was refused, where the message may not.
	for _, key := range []string{"param", "loc"} {
		if field := fmt.Sprint(fields[key]); fields[key] != nil && r.message != "" && !strings.Contains(r.message, field) {
			r.message += " (" + field + ")"
		}
	}
	// OpenRouter's own message is only "Provider returned error".
	if metadata, ok := fields["metadata"].(map[string]any); ok {
		if raw, ok := metadata["raw"].(string); ok {
			r.message += ": " + raw
		}
	}
	if rejected, ok := fields["failed_generation"].(string); ok { // Groq
		r.rejected = rejected
	}
	if window, ok := fields["n_ctx"].(float64); ok && window > 0 && window < 1e9 { // llama.cpp
		r.window = int(window)
	}
}
