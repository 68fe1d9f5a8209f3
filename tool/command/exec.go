package command

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/rssrun/rssrun/tool"
)

// Exec runs a command of the host's own to its end, in the workspace and confined as terminal's are.
// The result is OK only if it exits with 0, and Content is then its output alone, which may be empty.
// If it could not start, the error has the code [tool.NotExecuted].
func (r *Runner) Exec(ctx context.Context, argv []string, stdin string, timeout time.Duration) tool.Result {
	p, err := r.start(ctx, terminalArguments{Argv: argv, Stdin: stdin})
	if err != nil {
		message := err.Error()
		if refusal, ok := errors.AsType[*denial](err); ok && refusal.hint != "" && !strings.Contains(message, refusal.hint) {
			message += "; " + refusal.hint
		}
		return tool.Result{Error: &tool.Error{Code: tool.NotExecuted, Message: "could not start"}, Content: message}
	}
	failure := &tool.Error{Code: tool.Failed, Message: "failed"}
	if p.await(ctx, timeout) || p.exited.Load() {
		<-p.done
		if end := p.ending; end.err == nil && end.signal == "" && end.code == 0 {
			failure = nil
		}
	} else {
		if failure.Code, failure.Message = tool.Timeout, "timed out after "+timeout.String(); ctx.Err() != nil {
			failure.Code, failure.Message = tool.Interrupted, "was interrupted"
		}
		if err := p.kill(); err != nil {
			failure.Message += "; " + err.Error()
		}
	}
	if failure == nil && len(p.ending.undone) == 0 {
		preview := p.output.next()
		result := tool.Result{OK: true, Content: preview.Text, Truncated: preview.Truncated}
		if preview.Artifact != "" {
			result.Artifacts = []string{preview.Artifact}
		}
		return result
	}
	result := r.bounded(r.report(p, nil))
	result.OK, result.Error = failure == nil, failure
	return result
}

// Quote writes an argv as a line that a shell would read back, with nothing in it hidden.
func Quote(argv []string) string { return quote(argv) }
