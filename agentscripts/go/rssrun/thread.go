package rssrun

// A Thread names a conversation. The host holds its messages.
type Thread string

// Main starts with the conversation so far and the prompt.
const Main Thread = "main"

// User returns a new message from the user.
func User(text string) Message { return Message{Role: "user", Text: text} }

// Assistant returns a new message from the model.
func Assistant(text string) Message { return Message{Role: "assistant", Text: text} }

// Keep stands for the message at index, in [Thread.Splice] or [Thread.Branch].
func Keep(index int) Message { return Message{Index: index, copied: true} }

// Rewrite is [Keep] with other text. It cannot rewrite an assistant message.
func Rewrite(index int, text string) Message {
	return Message{Index: index, Text: text, copied: true, rewritten: true}
}

// NewThread starts a side conversation.
func NewThread(messages ...Message) (Thread, error) { return Main.Branch(messages...) }

// Branch starts a side conversation that can [Keep] messages of t.
func (t Thread) Branch(messages ...Message) (Thread, error) {
	reply, err := ThreadNew(t, MessagesRequest{Messages: convert(messages, Message.draft)})
	return Thread(reply.Thread), err
}

// Append adds messages. Calls that are still unanswered are not executed.
func (t Thread) Append(messages ...Message) error {
	_, err := ThreadAppend(t, MessagesRequest{Messages: convert(messages, Message.draft)})
	return err
}

// Splice replaces the messages from start up to end. Every call must keep its result.
func (t Thread) Splice(start, end int, messages ...Message) error {
	_, err := ThreadSplice(t, SpliceRequest{Start: start, End: &end, Messages: convert(messages, Message.draft)})
	return err
}

// Read returns the messages from start up to end.
func (t Thread) Read(start, end int) ([]Message, error) {
	reply, err := ThreadRead(t, ReadRequest{Start: &start, End: &end})
	return reply.Messages, err
}

// Outline returns every message, without its text or its calls' arguments.
func (t Thread) Outline() ([]Message, error) {
	reply, err := ThreadRead(t, ReadRequest{Content: new(false)})
	return reply.Messages, err
}

// Len returns the number of messages.
func (t Thread) Len() (int, error) {
	reply, err := ThreadRead(t, ReadRequest{End: new(0)})
	return reply.Length, err
}

// Measure estimates the thread's next request.
func (t Thread) Measure() (Size, error) {
	return ThreadMeasure(t)
}

func (m Message) draft() Draft {
	switch {
	case m.rewritten:
		return Draft{Copy: &m.Index, Text: &m.Text}
	case m.copied:
		return Draft{Copy: &m.Index}
	default:
		return Draft{Role: m.Role, Text: &m.Text}
	}
}
