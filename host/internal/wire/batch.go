package wire

// BatchRequest has model calls to make side by side.
type BatchRequest struct {
	Header
	// Calls each need a thread of their own.
	Calls []BatchCall `json:"calls" sdk:"required"`
	// Concurrency bounds how many are under way at once. The default is 8, and more than 100 counts as 100.
	Concurrency int `json:"concurrency"`
}

// A BatchCall is a thread, with the options of a provider.call on it.
type BatchCall struct{ ModelRequest }

// BatchReply has a result for each call, in order.
type BatchReply struct {
	// Results may each be a failure, which leaves the others as they are.
	Results []BatchResult `json:"results"`
}

// A BatchResult is the reply of one provider.call: an answer, or an error.
type BatchResult struct {
	Answer
	// OK is true if the model answered.
	OK bool `json:"ok"`
	// Error is why it did not.
	Error *Error `json:"error,omitempty"`
}
