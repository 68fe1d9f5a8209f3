package display

import (
	"context"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
)

// NetworkApprover asks the person at the terminal about a host. With nobody there it is nil, and the host is refused.
func (w *Watcher) NetworkApprover() host.NetworkApprover {
	if w.Ask == nil {
		return nil
	}
	return func(ctx context.Context, request host.NetworkRequest) (host.Decision, error) {
		return w.inTurn(ctx, request.RunID, func(agent string) (host.Decision, error) {
			if w.DropTypeahead != nil {
				w.DropTypeahead()
			}
			w.Transcript.showHostRequest(agent, request.Host)
			decision, err := w.decide(ctx, "Allow? [y] once, [c] for this conversation, [a] always for this workspace, [n] no:", map[host.Decision]string{
				host.ApproveOnce: "y yes o once", host.ApproveForRun: "c conversation", conversation.ApproveForWorkspace: "a always",
			})
			decision, _ = decision.Split() // a command is refused, and no model would read the reason
			return decision, err
		})
	}
}

func (t *Transcript) showHostRequest(agent, name string) {
	t.release()
	t.screen.Rest()
	who := "a command"
	if agent != "" {
		who = "agent " + Line(agent, lineWidth) + ": " + who
	}
	t.screen.line(span{yellow, "? " + who + " wants to reach "}, span{bold, name})
}
