package acp

import (
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

// The protocol's error codes.
const (
	codeAuthRequired  = -32000
	codeNotFound      = -32002
	codeInvalidParams = -32602
	codeInternal      = -32603
)

// invalidParams is an error in what the editor sent.
type invalidParams string

func (e invalidParams) Error() string { return string(e) }

// requestError puts the cause in the message, which is the part that every editor shows.
func requestError(err error) *sdk.RequestError {
	code, message := codeInternal, err.Error()
	failure, _ := errors.AsType[*host.Error](err)
	_, invalid := errors.AsType[invalidParams](err)
	switch {
	case invalid:
		code = codeInvalidParams
	case errors.Is(err, journal.ErrNotFound):
		code = codeNotFound
	case errors.Is(err, config.ErrNoKey):
		code, message = codeAuthRequired, message+" in the environment that the editor gives rssrun"
	case failure != nil && failure.Code == string(provider.Auth):
		code = codeAuthRequired
	}
	return sdk.NewRequestError(code, message, nil)
}

// explain is deferred by a handler, to make its error one of the protocol's.
func explain(err *error) {
	if *err != nil {
		*err = requestError(*err)
	}
}

// stopReason says why a turn is over. An ending that the protocol has no word for is an error.
// Last is why the model last stopped writing.
func stopReason(outcome host.Event, last provider.StopReason) (sdk.StopReason, error) {
	if outcome.Error == nil {
		return sdk.StopReasonEndTurn, nil
	}
	switch code := outcome.Error.Code; {
	case outcome.Type == host.RunCancelled && code != host.CodeDeadline:
		return sdk.StopReasonCancelled, nil
	case code == host.CodeInput:
		return sdk.StopReasonEndTurn, nil
	case code == host.CodeMaxTurns, code == host.CodeMaxToolCalls:
		return sdk.StopReasonMaxTurnRequests, nil
	case code == host.CodeMaxTokens, code == host.CodeIncomplete && last == provider.StopLength:
		return sdk.StopReasonMaxTokens, nil
	case code == string(provider.Refusal):
		return sdk.StopReasonRefusal, nil
	case outcome.Type == host.RunSuspended:
		return "", fmt.Errorf("%w; %s", outcome.Error, unfinishedAdvice)
	}
	return "", outcome.Error
}
