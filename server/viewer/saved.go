package viewer

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

const savedHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s; script-src '%s'; style-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>rssrun</title>
<style>%s</style>
<main></main>
<noscript>This page needs JavaScript.</noscript>
<script type="module">%s</script>
<script type="application/jsonl" id="events">
`

// Save writes one HTML page with the timeline of a run and of its children. The
// page asks nothing of the network. It names artifacts, but does not hold them.
func Save(ctx context.Context, w io.Writer, h *host.Host, id string) error {
	if _, err := h.Info(ctx, id); err != nil {
		return err
	}
	style, script := inline("viewer.css", "timeline.css"), inline("marked.min.js", "text.js", "waits.js", "live.js", "run.js",
		"patch.js", "diff.js", "markdown.js", "detail.js", "timeline.js", "saved.js")
	page := bufio.NewWriter(w)
	fmt.Fprintf(page, savedHead, policy, hash(script), hash(style), style, script)
	// The encoder escapes <, so no event can close the element.
	if err := saveEvents(ctx, json.NewEncoder(page), h, id); err != nil {
		return err
	}
	fmt.Fprintln(page, "</script>")
	return page.Flush()
}

func saveEvents(ctx context.Context, out *json.Encoder, h *host.Host, id string) error {
	var children []string
	for event, err := range h.Events(ctx, id, 0) {
		if err == nil {
			err = out.Encode(shown(event))
		}
		if err != nil {
			return err
		}
		if event.Type == host.AgentSpawned {
			children = append(children, event.Child)
		}
	}
	for _, child := range children {
		if err := saveEvents(ctx, out, h, child); err != nil && !errors.Is(err, journal.ErrNotFound) {
			return err
		}
	}
	return nil
}

// shown drops what the page never shows, since whoever passes the file on cannot see that it is there.
func shown(event host.Event) host.Event {
	event.Settings, event.Splice = nil, nil
	if message := event.Message; message != nil {
		event.Message = &provider.Message{Role: message.Role}
		for _, part := range message.Parts {
			event.Message.Parts = append(event.Message.Parts, provider.Part{Kind: part.Kind, Text: part.Text, Name: part.Name})
		}
	}
	return event
}

// inline joins files, which must come after those that they import, one import a line.
func inline(names ...string) string {
	var joined strings.Builder
	for _, name := range names {
		file, _ := static.ReadFile("static/" + name) // embedded
		for line := range strings.Lines(string(file)) {
			if !strings.HasPrefix(line, "import ") {
				joined.WriteString(strings.TrimRight(line, "\r\n") + "\n") // a browser hashes CRLF as LF
			}
		}
	}
	return joined.String()
}

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
