package wire

// A Draft is a message as a loop gives it: a role and a text, or the index of a
// message to copy. A copy with a text has its text replaced.
type Draft struct {
	// Role is "user" or "assistant".
	Role string `json:"role" enum:"user,assistant"`
	// Text is what it says.
	Text string `json:"text"`
	// Copy is the index of the message to copy.
	Copy *int `json:"copy"`
	// Parts take the place of a text, in a message of a conversation that was held elsewhere. Its role may also be "tool".
	Parts []Part `json:"parts" sdk:"-"`
}

// A Part is a piece of a message, with the fields that its kind has in [provider.Part].
type Part struct {
	// Kind is "text", "tool_call", "tool_result", or "file" for an image or a PDF.
	Kind      string `json:"kind"`
	Text      string `json:"text"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	IsError   bool   `json:"is_error"`
	// Base64 is a file's content.
	Base64 []byte `json:"base64"`
}

// MessagesRequest has messages to put on a thread.
type MessagesRequest struct {
	Header `sdk:"thread"`
	// Messages are added in order.
	Messages []Draft `json:"messages" sdk:"required"`
}

// SpliceRequest replaces the messages from start up to end.
type SpliceRequest struct {
	Header `sdk:"thread"`
	// Start is the first index.
	Start int `json:"start" sdk:"required"`
	// End is the thread's length by default.
	End *int `json:"end"`
	// Messages take the range's place. Every call must keep its result.
	Messages []Draft `json:"messages" sdk:"required"`
}

// ThreadReply names a new thread.
type ThreadReply struct {
	// Thread is a name such as "t1".
	Thread string `json:"thread"`
}

// LengthReply has the thread's new length.
type LengthReply struct {
	// Length counts its messages.
	Length int `json:"length"`
}

// ReadRequest picks the messages from start up to end.
type ReadRequest struct {
	Header `sdk:"thread"`
	// Start is the first index.
	Start int `json:"start"`
	// End is the thread's length by default.
	End *int `json:"end"`
	// Content is true by default. False leaves out text and arguments.
	Content *bool `json:"content"`
	// Verbatim gives each call's arguments as a string of what the model wrote, which may not be JSON.
	Verbatim bool `json:"verbatim" sdk:"-"`
}

// ReadReply has the messages, and the length of the whole thread.
//
// A resume computes it again, so its bytes are part of the stored format.
type ReadReply struct {
	// Length counts the messages of the whole thread.
	Length int `json:"length"`
	// Messages are those of the range.
	Messages []Message `json:"messages"`
}

// A Message is an entry of a thread.
type Message struct {
	// Index is its place, from 0.
	Index int `json:"index"`
	// Role is "user", "assistant" or "tool".
	Role string `json:"role" enum:"user,assistant,tool"`
	// Bytes is the size of the whole message.
	Bytes int `json:"bytes"`
	// MediaBytes is the part of that which stands for images and PDFs. A copy with a text has none.
	MediaBytes int `json:"media_bytes,omitempty"`
	// Text is what it says.
	Text string `json:"text,omitempty"`
	// ToolCalls are those of an assistant message.
	ToolCalls []Call `json:"tool_calls,omitempty"`
	// CallID names the call that a tool message answers.
	CallID string `json:"call_id,omitempty"`
	// Name is the tool of a tool message.
	Name string `json:"name,omitempty"`
}

// MeasureRequest names a thread.
type MeasureRequest struct {
	Header `sdk:"thread"`
}

// A Size is the host's estimate of a thread's next request.
type Size struct {
	// Tokens is all of it, in tokens.
	Tokens int `json:"tokens"`
	// Bytes is all of it, in bytes.
	Bytes int `json:"bytes"`
	// FixedBytes is the part that was system prompt and tools in the last request.
	FixedBytes int `json:"fixed_bytes"`
	// Window is the model's context window in tokens, if it is known.
	Window int `json:"window"`
}
