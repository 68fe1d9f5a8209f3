package command

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rssrun/rssrun/tool"
)

const (
	// statusRoom is the part of a result that is kept for what follows the output.
	statusRoom = 256
	// remarkRoom is kept as well for each of the sandbox's two remarks.
	remarkRoom = 384
)

func (r *Runner) outputLimit() int {
	room := statusRoom
	if r.options.Sandbox != nil {
		room += 2 * remarkRoom
	}
	return r.options.MaxOutputBytes - min(room, r.options.MaxOutputBytes/2)
}

// report gives the output that the model has not seen, and the state of the
// process. A failure is that of the call, not of the command.
func (r *Runner) report(p *process, failure *tool.Error) tool.Result {
	status, data := r.state(p) // first, so that no ending is told ahead of the last output
	preview := p.output.next()
	switch {
	case preview.Total == 0:
		status = "(no output)\n" + status
	case preview.Text == "":
		status = "(no new output)\n" + status
	}
	if failure != nil {
		status = tool.Failure(failure).Content + "\n" + status
	}
	if p.confined != nil {
		ended := data["running"] == nil
		if ended && len(p.ending.undone) > 0 {
			status += remark(strings.Join(p.ending.undone, "; "))
			data["undone"] = p.ending.undone
		}
		hint := r.options.Redactor.Known(p.confined.RefusalHint())
		if hint == "" && ended {
			hint = p.confined.hint(p, preview.Text)
		}
		if hint == "" && ended {
			hint = r.options.Redactor.Known(p.confined.HomeHint(p.summary))
		}
		if hint != "" {
			status += remark(hint)
			data["hint"] = hint
		}
	}
	result := tool.Result{
		OK: failure == nil, Error: failure, Data: data,
		Content: joinLines(preview.Text, status), Truncated: preview.Truncated,
	}
	if preview.Artifact != "" {
		result.Artifacts = []string{preview.Artifact}
	}
	return result
}

func remark(text string) string { return "\n[sandbox: " + clip(text, remarkRoom-16) + "]" }

func joinLines(output, status string) string {
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + status
}

// bounded holds a result to the cap, even one so small that the status does not fit.
func (r *Runner) bounded(result tool.Result) tool.Result {
	result.Content = clip(result.Content, r.options.MaxOutputBytes)
	return result
}

// state tells how the process ended, or that it has not, in words and as data.
func (r *Runner) state(p *process) (string, map[string]any) {
	if !p.ended() {
		return "[still running]", map[string]any{"running": true}
	}
	var words string
	data := map[string]any{}
	switch {
	case p.ending.err != nil:
		words = fmt.Sprintf("exit status unknown: %v", p.ending.err)
	case p.ending.signal != "":
		words = fmt.Sprintf("killed by signal %s (%s)", p.ending.signal, p.ending.meaning)
		data["signal"] = p.ending.signal
	default:
		words = fmt.Sprintf("exit code %d", p.ending.code)
		data["exit_code"] = p.ending.code
	}
	if p.expired.Load() {
		words += "; it reached its timeout_ms"
	}
	if why := p.endedFor.Load(); why != nil && *why != "" {
		words += "; it was ended because " + *why
	} else if p.leftStrays && !p.killed.Load() {
		words += "; it left processes running until " + r.endOfProcesses() + " ends, and their output is dropped"
	}
	return "[" + words + "]", data
}

// clip returns s, or its start and an ellipsis, in at most limit bytes.
func clip(s string, limit int) string {
	const ellipsis = "..."
	if len(s) <= limit {
		return s
	}
	if limit <= len(ellipsis) {
		return ellipsis[:limit]
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}
