package acp

import (
	"context"
	"errors"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/journal"
)

const unfinishedAdvice = "/retry carries this run on; a new prompt gives it up, and keeps the conversation"

func commands() []sdk.AvailableCommand {
	return []sdk.AvailableCommand{
		{Name: "compact", Description: "Shorten the conversation to a summary"},
		{Name: "model", Description: "Show the model, or change it", Input: &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: "name"}}},
		{Name: "retry", Description: "Carry on a run that is suspended"},
	}
}

// command carries out a prompt that is one of [commands]. Any other is for the model.
func (s *session) command(ctx context.Context, text string) (reason sdk.StopReason, isCommand bool, err error) {
	switch words := strings.Fields(text); {
	case len(words) == 1 && words[0] == "/compact":
		if _, err = s.Abandon(ctx); err == nil {
			reason, err = s.followNew(ctx, s.Compact)
		}
	case len(words) == 1 && words[0] == "/retry":
		if reason, err = s.follow(ctx, s.Retry); errors.Is(err, journal.ErrEnded) {
			err = invalidParams("no run is suspended")
		}
	case (len(words) == 1 || len(words) == 2) && words[0] == "/model":
		if len(words) == 2 {
			err = s.SetModel(words[1])
		}
		if reason = sdk.StopReasonEndTurn; err == nil {
			s.editor.send(sdk.UpdateAgentMessageText("The model is " + s.Model() + "."))
			s.WarnOfShutdown()
		}
	default:
		return "", false, nil
	}
	return reason, true, err
}
