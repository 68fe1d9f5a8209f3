package rssrun

// Dispatch runs the given calls, or else all of the thread's unanswered ones,
// and appends their results. Their Content stays in the host: see [Thread.Read].
func (t Thread) Dispatch(calls ...Call) ([]Result, error) {
	reply, err := ToolDispatch(t, DispatchRequest{Calls: convert(calls, func(call Call) string { return call.ID })})
	return reply.Results, err
}

// Answer gives a call its result, in place of the host.
func (t Thread) Answer(call Call, content string) error {
	_, err := t.Settle(call, content, nil)
	return err
}

// Refuse answers a call with an error, in place of the host.
func (t Thread) Refuse(call Call, code, message string) error {
	_, err := t.Settle(call, "", &Error{Code: code, Message: message})
	return err
}

// Settle is [Thread.Answer], or with a failure [Thread.Refuse], and returns the
// result. The model sees the content if there is any, and else the failure.
func (t Thread) Settle(call Call, content string, failure *Error) (Result, error) {
	reply, err := ToolAnswer(t, AnswerRequest{ID: call.ID, Content: content, Error: failure})
	return reply.Result, err
}

// CallTool runs a tool for the loop itself. No model sees it.
func CallTool(name string, arguments Object) (Result, error) {
	reply, err := ToolCall(ToolRequest{Name: name, Arguments: JSON(arguments)})
	return reply.Result, err
}
