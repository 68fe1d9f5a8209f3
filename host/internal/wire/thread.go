package wire

// A Draft is a message as a loop gives it: a role and a text, or the index of a
// message to copy. A copy with a text has its text replaced.
type Draft struct {
	// Role is "user" or "assistant".
	Role string `json:"role"`
	Text string `json:"text"`
	Copy *int   `json:"copy"`
}

// MessagesRequest has messages to put on a thread.
type MessagesRequest struct {
	Header
	Messages []Draft `json:"messages"`
}

// SpliceRequest replaces the messages from Start up to End.
type SpliceRequest struct {
	Header
	Start int `json:"start"`
	// End is the thread's length by default.
	End      *int    `json:"end"`
	Messages []Draft `json:"messages"`
}

// ThreadReply names a new thread.
type ThreadReply struct {
	Thread string `json:"thread"`
}

// LengthReply has the thread's new length.
type LengthReply struct {
	Length int `json:"length"`
}

// ReadRequest picks the messages from Start up to End.
type ReadRequest struct {
	Header
	Start int `json:"start"`
	// End is the thread's length by default.
	End *int `json:"end"`
	// Content is true by default. False leaves out text and arguments.
	Content *bool `json:"content"`
}

// ReadReply has the messages, and the length of the whole thread.
//
// A resume computes it again, so its bytes are part of the stored format.
type ReadReply struct {
	Length   int       `json:"length"`
	Messages []Message `json:"messages"`
}

// A Message is an entry of a thread.
type Message struct {
	Index int `json:"index"`
	// Role is "user", "assistant" or "tool".
	Role string `json:"role"`
	// Bytes is the size of the whole message.
	Bytes     int    `json:"bytes"`
	Text      string `json:"text,omitempty"`
	ToolCalls []Call `json:"tool_calls,omitempty"`
	// CallID and Name are those of the call that a tool message answers.
	CallID string `json:"call_id,omitempty"`
	Name   string `json:"name,omitempty"`
}

// MeasureRequest names a thread.
type MeasureRequest struct{ Header }

// A Size is the host's estimate of a thread's next request.
type Size struct {
	Tokens int `json:"tokens"`
	Bytes  int `json:"bytes"`
	// FixedBytes is the part of Bytes that was system prompt and tools in the last request.
	FixedBytes int `json:"fixed_bytes"`
	// Window is in tokens, or 0 if it is not known.
	Window int `json:"window"`
}
