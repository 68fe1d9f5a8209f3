// Package wire describes the guest interface: each operation, with its request
// and its reply. The host decodes into these types, and go generate writes from
// them each SDK's types and functions, and docs/operations.md.
//
// The first paragraph of each comment goes into the SDKs. These tags shape them:
//
//	sdk:"thread"    on Header: the operation works on a thread
//	sdk:"required"  a loop must give the field, so it is sent even when zero
//	sdk:"reply"     a loop only receives the field
//	enum:"a,b"      the values of a string
//	as:"Tool"       the type here that describes one of another package
//
// A *bool is true by default. A struct that embeds another has its fields too, and its thread.
package wire

//go:generate go run ./generate

// An Op is an operation that takes a Request and gives a Reply.
type Op[Request, Reply any] struct{ Name string }

// The operations.
var (
	// RunContext describes the run.
	RunContext = Op[ContextRequest, Context]{"run.context"}
	// RunFinish ends the run. It returns only if it is refused, as with hook_failed when a hook of the user's wants more work.
	RunFinish = Op[FinishRequest, Empty]{"run.finish"}
	// ProviderCall sends a thread to the model, and appends the answer.
	ProviderCall = Op[ModelRequest, Answer]{"provider.call"}
	// ProviderBatch makes many model calls side by side, each on a thread of its own.
	ProviderBatch = Op[BatchRequest, BatchReply]{"provider.batch"}
	// ToolDispatch runs unanswered calls, and appends their results.
	ToolDispatch = Op[DispatchRequest, DispatchReply]{"tool.dispatch"}
	// ToolAnswer gives a call the loop's own result.
	ToolAnswer = Op[AnswerRequest, ResultReply]{"tool.answer"}
	// ToolCall runs a tool for the loop itself, on no thread.
	ToolCall = Op[ToolRequest, ResultReply]{"tool.call"}
	// ThreadNew starts a side conversation, which can copy messages of the named thread.
	ThreadNew = Op[MessagesRequest, ThreadReply]{"thread.new"}
	// ThreadAppend adds new messages, and no copies.
	ThreadAppend = Op[MessagesRequest, LengthReply]{"thread.append"}
	// ThreadSplice replaces a range of messages.
	ThreadSplice = Op[SpliceRequest, LengthReply]{"thread.splice"}
	// ThreadRead returns a range of messages.
	ThreadRead = Op[ReadRequest, ReadReply]{"thread.read"}
	// ThreadMeasure estimates a thread's next request.
	ThreadMeasure = Op[MeasureRequest, Size]{"thread.measure"}
	// SchemaValidate checks JSON against a JSON Schema.
	SchemaValidate = Op[ValidateRequest, Validation]{"schema.validate"}
	// ArtifactPut stores text.
	ArtifactPut = Op[PutArtifactRequest, ArtifactReply]{"artifact.put"}
	// ArtifactRead returns a page of an artifact.
	ArtifactRead = Op[ReadArtifactRequest, Page]{"artifact.read"}
	// InstructionsFind lists the rules of the folders above a path, outermost first.
	InstructionsFind = Op[InstructionsRequest, InstructionsReply]{"instructions.find"}
	// AgentSpawn starts a child run.
	AgentSpawn = Op[SpawnRequest, SpawnReply]{"agent.spawn"}
	// AgentWait waits for children.
	AgentWait = Op[WaitRequest, WaitReply]{"agent.wait"}
	// AgentApply brings in the changes of a child's draft, whole or not at all.
	AgentApply = Op[ApplyRequest, ApplyReply]{"agent.apply"}
	// InputNext takes what a person has sent.
	InputNext = Op[InputRequest, InputReply]{"input.next"}
	// TimerSleep waits for a time. A long wait suspends the run.
	TimerSleep = Op[SleepRequest, Empty]{"timer.sleep"}
	// SignalWait takes the oldest unread signal of a name, and waits if there is none.
	SignalWait = Op[SignalRequest, Signal]{"signal.wait"}
	// ApprovalAsk asks a person to approve something of the loop's own.
	ApprovalAsk = Op[ApprovalRequest, Decision]{"approval.ask"}
	// HTTPFetch makes an HTTP request to a host that the user has allowed.
	HTTPFetch = Op[FetchRequest, FetchReply]{"http.fetch"}
	// FileRead returns a file's exact content.
	FileRead = Op[ReadFileRequest, FileContent]{"file.read"}
	// FileList lists files.
	FileList = Op[ListFilesRequest, Listing]{"file.list"}
	// EventEmit adds an event of the loop's own to the journal.
	EventEmit = Op[EmitRequest, Empty]{"event.emit"}
)

// Header is what any request may hold.
type Header struct {
	Op string `json:"op"`
	// Thread is "main" by default. Operations that use no thread ignore it.
	Thread string `json:"thread"`
}

// Empty is a reply with no fields.
type Empty struct{}
