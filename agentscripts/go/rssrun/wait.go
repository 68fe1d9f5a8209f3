package rssrun

import "time"

// Forever is the time-out of a wait that has none.
const Forever time.Duration = 1<<63 - 1

// WaitForSignal takes the oldest unread signal of a name, and waits for up to
// timeout if there is none. A long wait suspends the run, as [time.Sleep] does.
// No other goroutine runs meanwhile.
func WaitForSignal(name string, timeout time.Duration) (Signal, error) {
	return SignalWait(SignalRequest{Name: name, TimeoutMs: milliseconds(timeout)})
}

// WaitForInputWithin is [WaitForInput], but gives "" if nothing comes in time.
func WaitForInputWithin(timeout time.Duration) (string, error) {
	reply, err := InputNext(InputRequest{TimeoutMs: milliseconds(timeout)})
	return reply.Text, err
}

// AskApproval shows a person a title and a payload, which is any value that an
// [Object] can hold, and waits for their decision. A refusal by them is no error.
func AskApproval(title string, payload any) (Decision, error) {
	return ApprovalAsk(ApprovalRequest{Title: title, Payload: JSON(payload)})
}

// milliseconds rounds up, so that no wait ends early. A time that has passed is 0.
func milliseconds(timeout time.Duration) *int64 {
	if timeout == Forever {
		return nil
	}
	whole := timeout.Milliseconds()
	if timeout%time.Millisecond > 0 {
		whole++
	}
	return new(max(whole, 0))
}
