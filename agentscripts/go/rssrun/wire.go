// Code generated from host/internal/wire. DO NOT EDIT.

package rssrun

// RunContext describes the run.
// A refusal is an [*Error].
func RunContext() (Run, error) {
	r := begin("run.context")
	reply, err := r.send()
	return decodeRun(reply), err
}

// RunFinish ends the run. It returns only if it is refused, as with hook_failed when a hook of the user's wants more work.
// A refusal is an [*Error].
func RunFinish(given FinishRequest) error {
	r := begin("run.finish")
	_, err := given.encode(r).send()
	return err
}

// ProviderCall sends a thread to the model, and appends the answer.
// A refusal is an [*Error].
func ProviderCall(thread Thread, given Options) (Answer, error) {
	r := begin("provider.call").with("thread", string(thread))
	reply, err := given.encode(r).send()
	return decodeAnswer(reply), err
}

// ProviderBatch makes many model calls side by side, each on a thread of its own.
// A refusal is an [*Error].
func ProviderBatch(given BatchRequest) (BatchReply, error) {
	r := begin("provider.batch")
	reply, err := given.encode(r).send()
	return decodeBatchReply(reply), err
}

// ToolDispatch runs unanswered calls, and appends their results.
// A refusal is an [*Error].
func ToolDispatch(thread Thread, given DispatchRequest) (DispatchReply, error) {
	r := begin("tool.dispatch").with("thread", string(thread))
	reply, err := given.encode(r).send()
	return decodeDispatchReply(reply), err
}

// ToolAnswer gives a call the loop's own result.
// A refusal is an [*Error].
func ToolAnswer(thread Thread, given AnswerRequest) (ResultReply, error) {
	r := begin("tool.answer").with("thread", string(thread))
	reply, err := given.encode(r).send()
	return decodeResultReply(reply), err
}

// ToolCall runs a tool for the loop itself, on no thread.
// A refusal is an [*Error].
func ToolCall(given ToolRequest) (ResultReply, error) {
	r := begin("tool.call")
	reply, err := given.encode(r).send()
	return decodeResultReply(reply), err
}

// ThreadNew starts a side conversation, which can copy messages of the named thread.
// A refusal is an [*Error].
func ThreadNew(thread Thread, given MessagesRequest) (ThreadReply, error) {
	r := begin("thread.new").with("thread", string(thread))
	reply, err := given.encode(r).send()
	return decodeThreadReply(reply), err
}

// ThreadAppend adds new messages, and no copies.
// A refusal is an [*Error].
func ThreadAppend(thread Thread, given MessagesRequest) (LengthReply, error) {
	r := begin("thread.append").with("thread", string(thread))
	reply, err := given.encode(r).send()
	return decodeLengthReply(reply), err
}

// ThreadSplice replaces a range of messages.
// A refusal is an [*Error].
func ThreadSplice(thread Thread, given SpliceRequest) (LengthReply, error) {
	r := begin("thread.splice").with("thread", string(thread))
	reply, err := given.encode(r).send()
	return decodeLengthReply(reply), err
}

// ThreadRead returns a range of messages.
// A refusal is an [*Error].
func ThreadRead(thread Thread, given ReadRequest) (ReadReply, error) {
	r := begin("thread.read").with("thread", string(thread))
	reply, err := given.encode(r).send()
	return decodeReadReply(reply), err
}

// ThreadMeasure estimates a thread's next request.
// A refusal is an [*Error].
func ThreadMeasure(thread Thread) (Size, error) {
	r := begin("thread.measure").with("thread", string(thread))
	reply, err := r.send()
	return decodeSize(reply), err
}

// SchemaValidate checks JSON against a JSON Schema.
// A refusal is an [*Error].
func SchemaValidate(given ValidateRequest) (Validation, error) {
	r := begin("schema.validate")
	reply, err := given.encode(r).send()
	return decodeValidation(reply), err
}

// ArtifactPut stores text.
// A refusal is an [*Error].
func ArtifactPut(given PutArtifactRequest) (ArtifactReply, error) {
	r := begin("artifact.put")
	reply, err := given.encode(r).send()
	return decodeArtifactReply(reply), err
}

// ArtifactRead returns a page of an artifact.
// A refusal is an [*Error].
func ArtifactRead(given ReadArtifactRequest) (Page, error) {
	r := begin("artifact.read")
	reply, err := given.encode(r).send()
	return decodePage(reply), err
}

// InstructionsFind lists the rules of the folders above a path, outermost first.
// A refusal is an [*Error].
func InstructionsFind(given InstructionsRequest) (InstructionsReply, error) {
	r := begin("instructions.find")
	reply, err := given.encode(r).send()
	return decodeInstructionsReply(reply), err
}

// AgentSpawn starts a child run.
// A refusal is an [*Error].
func AgentSpawn(given Child) (SpawnReply, error) {
	r := begin("agent.spawn")
	reply, err := given.encode(r).send()
	return decodeSpawnReply(reply), err
}

// AgentWait waits for children.
// A refusal is an [*Error].
func AgentWait(given WaitRequest) (WaitReply, error) {
	r := begin("agent.wait")
	reply, err := given.encode(r).send()
	return decodeWaitReply(reply), err
}

// AgentApply brings in the changes of a child's draft, whole or not at all.
// A refusal is an [*Error].
func AgentApply(given ApplyRequest) (ApplyReply, error) {
	r := begin("agent.apply")
	reply, err := given.encode(r).send()
	return decodeApplyReply(reply), err
}

// InputNext takes what a person has sent.
// A refusal is an [*Error].
func InputNext(given InputRequest) (InputReply, error) {
	r := begin("input.next")
	reply, err := given.encode(r).send()
	return decodeInputReply(reply), err
}

// TimerSleep waits for a time. A long wait suspends the run.
// A refusal is an [*Error].
func TimerSleep(given SleepRequest) error {
	r := begin("timer.sleep")
	_, err := given.encode(r).send()
	return err
}

// SignalWait takes the oldest unread signal of a name, and waits if there is none.
// A refusal is an [*Error].
func SignalWait(given SignalRequest) (Signal, error) {
	r := begin("signal.wait")
	reply, err := given.encode(r).send()
	return decodeSignal(reply), err
}

// ApprovalAsk asks a person to approve something of the loop's own.
// A refusal is an [*Error].
func ApprovalAsk(given ApprovalRequest) (Decision, error) {
	r := begin("approval.ask")
	reply, err := given.encode(r).send()
	return decodeDecision(reply), err
}

// HTTPFetch makes an HTTP request to a host that the user has allowed.
// A refusal is an [*Error].
func HTTPFetch(given FetchRequest) (FetchReply, error) {
	r := begin("http.fetch")
	reply, err := given.encode(r).send()
	return decodeFetchReply(reply), err
}

// FileRead returns a file's exact content.
// A refusal is an [*Error].
func FileRead(given ReadFileRequest) (FileContent, error) {
	r := begin("file.read")
	reply, err := given.encode(r).send()
	return decodeFileContent(reply), err
}

// FileList lists files.
// A refusal is an [*Error].
func FileList(given ListFilesRequest) (Listing, error) {
	r := begin("file.list")
	reply, err := given.encode(r).send()
	return decodeListing(reply), err
}

// EventEmit adds an event of the loop's own to the journal.
// A refusal is an [*Error].
func EventEmit(given EmitRequest) error {
	r := begin("event.emit")
	_, err := given.encode(r).send()
	return err
}

// A Skill is a folder with a SKILL.md, which a model reads when it needs it.
type Skill struct {
	// Name is what it is called.
	Name string
	// Description says when to use it.
	Description string
	// Path is where it is.
	Path string
}

func decodeSkill(f fields) Skill {
	return Skill{
		Name:        f.Get("name").String(),
		Description: f.Get("description").String(),
		Path:        f.Get("path").String(),
	}
}

// Environment is what a run found at its start.
type Environment struct {
	// Date is the host's local date, as in 2026-01-31.
	Date string
	// Mode is "read-only", "workspace" or "ask".
	Mode string
	// Shell is "bash" or "sh". It is empty, like the next three, if the run has no commands.
	Shell string
	// Sandbox is "on", "off", or "unavailable", which means that commands are refused.
	Sandbox string
	// Network is what commands reach: "host", a private "loopback", or "none".
	Network string
	// AllowedPaths are those that the user has opened to the sandbox.
	AllowedPaths []string
	// AllowedHosts are those that commands also reach, by HTTP or HTTPS through a proxy. "packages" is the user's package registries.
	AllowedHosts []string
	// GitStatus is "clean", "changed", "unknown", or "none" without a repository.
	GitStatus string
	// GitBranch is the branch that is checked out or being rebased. It is untrusted text.
	GitBranch string
	// GitCommit is the start of HEAD's id, if it is detached.
	GitCommit string
	// GitOperation is an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect".
	GitOperation string
}

func decodeEnvironment(f fields) Environment {
	return Environment{
		Date:         f.Get("date").String(),
		Mode:         f.Get("mode").String(),
		Shell:        f.Get("shell").String(),
		Sandbox:      f.Get("sandbox").String(),
		Network:      f.Get("network").String(),
		AllowedPaths: each(f.Get("allowed_paths"), Value.String),
		AllowedHosts: each(f.Get("allowed_hosts"), Value.String),
		GitStatus:    f.Get("git_status").String(),
		GitBranch:    f.Get("git_branch").String(),
		GitCommit:    f.Get("git_commit").String(),
		GitOperation: f.Get("git_operation").String(),
	}
}

// A Tool is something that a model can call.
type Tool struct {
	// Name is what the model calls it by.
	Name string
	// Description says what it is for.
	Description string
	// Schema is the JSON Schema of its arguments.
	Schema Value
	// ReadOnly is true if one of the host's tools has no effect.
	ReadOnly bool
}

func (v Tool) encode(r request) request {
	r = r.with("name", v.Name)
	r = r.with("description", v.Description)
	r = r.with("schema", v.Schema)
	return r
}

func decodeTool(f fields) Tool {
	return Tool{
		Name:        f.Get("name").String(),
		Description: f.Get("description").String(),
		Schema:      f.Get("schema"),
		ReadOnly:    f.Get("read_only").Bool(),
	}
}

// Limits bound a run. Zero is no limit, or none that is known.
type Limits struct {
	// MaxTurns bounds the model's answers.
	MaxTurns int
	// MaxToolCalls bounds the tool calls.
	MaxToolCalls int
	// MaxTokens bounds the tokens of the whole run.
	MaxTokens int
	// MaxToolOutputBytes bounds what the model sees of one result.
	MaxToolOutputBytes int
	// ContextWindow bounds the tokens of one request.
	ContextWindow int
}

func decodeLimits(f fields) Limits {
	return Limits{
		MaxTurns:           f.Get("max_turns").Int(),
		MaxToolCalls:       f.Get("max_tool_calls").Int(),
		MaxTokens:          f.Get("max_tokens").Int(),
		MaxToolOutputBytes: f.Get("max_tool_output_bytes").Int(),
		ContextWindow:      f.Get("context_window").Int(),
	}
}

// Run is what a run was given.
type Run struct {
	// Prompt is what the user asked. It is already on the main thread.
	Prompt string
	// Input is the JSON given with the task, or null.
	Input Value
	// OutputSchema is what the run's value must meet, or null.
	OutputSchema Value
	// Instructions are the user's rules and the repository's, down to the workspace, with their imports.
	Instructions string
	// Skills are the workspace's skills.
	Skills []Skill
	// CanSpawn is false where agents may nest no deeper.
	CanSpawn bool
	// Workspace is a path. It is empty if the run has none, and so no file or command tools.
	Workspace string
	// Platform is the host's operating system.
	Platform string
	// Environment is what the run found at its start.
	Environment Environment
	// Model answers by default.
	Model string
	// Tools are the host's tools.
	Tools []Tool
	// Limits are what the host enforces.
	Limits Limits
}

func decodeRun(f fields) Run {
	return Run{
		Prompt:       f.Get("prompt").String(),
		Input:        f.Get("input"),
		OutputSchema: f.Get("output_schema"),
		Instructions: f.Get("instructions").String(),
		Skills:       eachObject(f.Get("skills"), decodeSkill),
		CanSpawn:     f.Get("can_spawn").Bool(),
		Workspace:    f.Get("workspace").String(),
		Platform:     f.Get("platform").String(),
		Environment:  decodeEnvironment(f.Get("environment").fields()),
		Model:        f.Get("model").String(),
		Tools:        eachObject(f.Get("tools"), decodeTool),
		Limits:       decodeLimits(f.Get("limits").fields()),
	}
}

// An Error is a refused request, or the failure of a child, a call or the loop.
type Error struct {
	// Code is the kind of failure, such as "not_found".
	Code string
	// Message is what went wrong, for people.
	Message string
	// Retryable is true if the same request may work later.
	Retryable bool
	// Window is the model's context window, when an overflow gave it away.
	Window int
}

func (v Error) encode(r request) request {
	if v.Code != "" {
		r = r.with("code", v.Code)
	}
	r = r.with("message", v.Message)
	return r
}

func decodeError(f fields) Error {
	return Error{
		Code:      f.Get("code").String(),
		Message:   f.Get("message").String(),
		Retryable: f.Get("retryable").Bool(),
		Window:    f.Get("window").Int(),
	}
}

// FinishRequest is a run's result, or its failure.
type FinishRequest struct {
	// Text is the last answer by default.
	Text *string
	// Value is the structured answer.
	Value Value
	// Error fails the run.
	Error *Error
}

func (v FinishRequest) encode(r request) request {
	if v.Text != nil {
		r = r.with("text", *v.Text)
	}
	if v.Value != "" {
		r = r.with("value", v.Value)
	}
	if v.Error != nil {
		r = r.with("error", encodeObject(*v.Error))
	}
	return r
}

// Options shapes one model call.
type Options struct {
	// System is the system prompt, for this request.
	System string
	// Model is another model of the same provider.
	Model string
	// Tools names the host's tools to offer. The default is all of them.
	Tools []string
	// Define offers tools that the loop answers itself.
	Define []Tool
	// ToolChoice is "auto", "none" or "required".
	ToolChoice string
	// Temperature is the sampling temperature.
	Temperature *float64
	// TopP is the share of probability to sample from.
	TopP *float64
	// MaxOutputTokens bounds the answer.
	MaxOutputTokens int
	// ReasoningEffort is how hard to think, in the provider's words, such as "low".
	ReasoningEffort string
	// Schema asks the server for JSON of that shape. Validate the answer all the same.
	Schema Value
	// Retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop.
	Retries *int
	// Handle names the codes of failures that come back to the loop, rather than suspend the run.
	Handle []string
}

func (v Options) encode(r request) request {
	if v.System != "" {
		r = r.with("system", v.System)
	}
	if v.Model != "" {
		r = r.with("model", v.Model)
	}
	if v.Tools != nil {
		r = r.with("tools", v.Tools)
	}
	if len(v.Define) > 0 {
		r = r.with("define", encodeObjects(v.Define))
	}
	if v.ToolChoice != "" {
		r = r.with("tool_choice", v.ToolChoice)
	}
	if v.Temperature != nil {
		r = r.with("temperature", *v.Temperature)
	}
	if v.TopP != nil {
		r = r.with("top_p", *v.TopP)
	}
	if v.MaxOutputTokens != 0 {
		r = r.with("max_output_tokens", v.MaxOutputTokens)
	}
	if v.ReasoningEffort != "" {
		r = r.with("reasoning_effort", v.ReasoningEffort)
	}
	if v.Schema != "" {
		r = r.with("schema", v.Schema)
	}
	if v.Retries != nil {
		r = r.with("retries", *v.Retries)
	}
	if len(v.Handle) > 0 {
		r = r.with("handle", v.Handle)
	}
	return r
}

// A Call is a model's request to use a tool.
type Call struct {
	// ID is unique in the run.
	ID string
	// Name is the tool's.
	Name string
	// Arguments is set in an answer only for the loop's own tools, if they meet the tool's schema. Otherwise a dispatch tells the model why.
	Arguments Value
	// HasPath is set in an answer if the call names a path or cwd.
	HasPath bool
}

func decodeCall(f fields) Call {
	return Call{
		ID:        f.Get("id").String(),
		Name:      f.Get("name").String(),
		Arguments: f.Get("arguments"),
		HasPath:   f.Get("has_path").Bool(),
	}
}

// Usage counts the tokens of a model call, or of a child.
type Usage struct {
	// InputTokens were sent.
	InputTokens int
	// OutputTokens were received.
	OutputTokens int
}

func decodeUsage(f fields) Usage {
	return Usage{
		InputTokens:  f.Get("input_tokens").Int(),
		OutputTokens: f.Get("output_tokens").Int(),
	}
}

// An Answer is what the model said. It is already on the thread.
type Answer struct {
	// Text is the model's words.
	Text string
	// StopReason is "end", "tool_calls", "length", "refusal" or "text_call".
	StopReason string
	// Calls are the tools that it wants run.
	Calls []Call
	// Usage counts the tokens of this call.
	Usage Usage
}

func decodeAnswer(f fields) Answer {
	return Answer{
		Text:       f.Get("text").String(),
		StopReason: f.Get("stop_reason").String(),
		Calls:      eachObject(f.Get("tool_calls"), decodeCall),
		Usage:      decodeUsage(f.Get("usage").fields()),
	}
}

// A BatchCall is a thread, with the options of a provider.call on it.
type BatchCall struct {
	// Thread is the one to work on.
	Thread Thread
	// System is the system prompt, for this request.
	System string
	// Model is another model of the same provider.
	Model string
	// Tools names the host's tools to offer. The default is all of them.
	Tools []string
	// Define offers tools that the loop answers itself.
	Define []Tool
	// ToolChoice is "auto", "none" or "required".
	ToolChoice string
	// Temperature is the sampling temperature.
	Temperature *float64
	// TopP is the share of probability to sample from.
	TopP *float64
	// MaxOutputTokens bounds the answer.
	MaxOutputTokens int
	// ReasoningEffort is how hard to think, in the provider's words, such as "low".
	ReasoningEffort string
	// Schema asks the server for JSON of that shape. Validate the answer all the same.
	Schema Value
	// Retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop.
	Retries *int
	// Handle names the codes of failures that come back to the loop, rather than suspend the run.
	Handle []string
}

func (v BatchCall) encode(r request) request {
	r = r.with("thread", string(v.Thread))
	if v.System != "" {
		r = r.with("system", v.System)
	}
	if v.Model != "" {
		r = r.with("model", v.Model)
	}
	if v.Tools != nil {
		r = r.with("tools", v.Tools)
	}
	if len(v.Define) > 0 {
		r = r.with("define", encodeObjects(v.Define))
	}
	if v.ToolChoice != "" {
		r = r.with("tool_choice", v.ToolChoice)
	}
	if v.Temperature != nil {
		r = r.with("temperature", *v.Temperature)
	}
	if v.TopP != nil {
		r = r.with("top_p", *v.TopP)
	}
	if v.MaxOutputTokens != 0 {
		r = r.with("max_output_tokens", v.MaxOutputTokens)
	}
	if v.ReasoningEffort != "" {
		r = r.with("reasoning_effort", v.ReasoningEffort)
	}
	if v.Schema != "" {
		r = r.with("schema", v.Schema)
	}
	if v.Retries != nil {
		r = r.with("retries", *v.Retries)
	}
	if len(v.Handle) > 0 {
		r = r.with("handle", v.Handle)
	}
	return r
}

// BatchRequest has model calls to make side by side.
type BatchRequest struct {
	// Calls each need a thread of their own.
	Calls []BatchCall
	// Concurrency bounds how many are under way at once. The default is 8, and more than 100 counts as 100.
	Concurrency int
}

func (v BatchRequest) encode(r request) request {
	r = r.with("calls", encodeObjects(v.Calls))
	if v.Concurrency != 0 {
		r = r.with("concurrency", v.Concurrency)
	}
	return r
}

// A BatchResult is the reply of one provider.call: an answer, or an error.
type BatchResult struct {
	// Text is the model's words.
	Text string
	// StopReason is "end", "tool_calls", "length", "refusal" or "text_call".
	StopReason string
	// Calls are the tools that it wants run.
	Calls []Call
	// Usage counts the tokens of this call.
	Usage Usage
	// OK is true if the model answered.
	OK bool
	// Error is why it did not.
	Error *Error
}

func decodeBatchResult(f fields) BatchResult {
	return BatchResult{
		Text:       f.Get("text").String(),
		StopReason: f.Get("stop_reason").String(),
		Calls:      eachObject(f.Get("tool_calls"), decodeCall),
		Usage:      decodeUsage(f.Get("usage").fields()),
		OK:         f.Get("ok").Bool(),
		Error:      optional(f.Get("error"), decodeError),
	}
}

// BatchReply has a result for each call, in order.
type BatchReply struct {
	// Results may each be a failure, which leaves the others as they are.
	Results []BatchResult
}

func decodeBatchReply(f fields) BatchReply {
	return BatchReply{
		Results: eachObject(f.Get("results"), decodeBatchResult),
	}
}

// DispatchRequest picks the calls to run.
type DispatchRequest struct {
	// Calls are ids. The default is all of the thread's unanswered calls.
	Calls []string
	// Content asks for the results' text too.
	Content bool
}

func (v DispatchRequest) encode(r request) request {
	if len(v.Calls) > 0 {
		r = r.with("calls", v.Calls)
	}
	if v.Content {
		r = r.with("content", v.Content)
	}
	return r
}

// A Result is what a call came to.
type Result struct {
	// ID is the call's.
	ID string
	// Name is the tool's.
	Name string
	// CallDigest is equal for the same tool and arguments.
	CallDigest string
	// ResultDigest is equal for the same content.
	ResultDigest string
	// OK is true if the call succeeded.
	OK bool
	// Content is what the model sees. A dispatch leaves it out unless asked.
	Content string
	// Data holds small facts for loops, such as an exit code.
	Data Value
	// Error is why it failed, if it did.
	Error *Error
	// Truncated is true if the content was cut short.
	Truncated bool
	// Artifacts hold the whole output.
	Artifacts []string
}

func decodeResult(f fields) Result {
	return Result{
		ID:           f.Get("id").String(),
		Name:         f.Get("name").String(),
		CallDigest:   f.Get("call_digest").String(),
		ResultDigest: f.Get("result_digest").String(),
		OK:           f.Get("ok").Bool(),
		Content:      f.Get("content").String(),
		Data:         f.Get("data"),
		Error:        optional(f.Get("error"), decodeError),
		Truncated:    f.Get("truncated").Bool(),
		Artifacts:    each(f.Get("artifacts"), Value.String),
	}
}

// DispatchReply has a result for each call, in order.
type DispatchReply struct {
	// Results are already on the thread.
	Results []Result
}

func decodeDispatchReply(f fields) DispatchReply {
	return DispatchReply{
		Results: eachObject(f.Get("results"), decodeResult),
	}
}

// AnswerRequest is the loop's own result for a call.
type AnswerRequest struct {
	// ID is the call's.
	ID string
	// Content is what the model sees. The default is the error's message.
	Content string
	// Error makes the call fail.
	Error *Error
}

func (v AnswerRequest) encode(r request) request {
	r = r.with("id", v.ID)
	r = r.with("content", v.Content)
	if v.Error != nil {
		r = r.with("error", encodeObject(*v.Error))
	}
	return r
}

// ResultReply has one call's result.
type ResultReply struct {
	// Result may be the tool's failure.
	Result Result
}

func decodeResultReply(f fields) ResultReply {
	return ResultReply{
		Result: decodeResult(f.Get("result").fields()),
	}
}

// ToolRequest is a call of the loop's own.
type ToolRequest struct {
	// Name is the tool's.
	Name string
	// Arguments must meet its schema.
	Arguments Value
}

func (v ToolRequest) encode(r request) request {
	r = r.with("name", v.Name)
	if v.Arguments != "" {
		r = r.with("arguments", v.Arguments)
	}
	return r
}

// A Draft is a message as a loop gives it: a role and a text, or the index of a message to copy. A copy with a text has its text replaced.
type Draft struct {
	// Role is "user" or "assistant".
	Role string
	// Text is what it says.
	Text *string
	// Copy is the index of the message to copy.
	Copy *int
}

func (v Draft) encode(r request) request {
	if v.Role != "" {
		r = r.with("role", v.Role)
	}
	if v.Text != nil {
		r = r.with("text", *v.Text)
	}
	if v.Copy != nil {
		r = r.with("copy", *v.Copy)
	}
	return r
}

// MessagesRequest has messages to put on a thread.
type MessagesRequest struct {
	// Messages are added in order.
	Messages []Draft
}

func (v MessagesRequest) encode(r request) request {
	r = r.with("messages", encodeObjects(v.Messages))
	return r
}

// ThreadReply names a new thread.
type ThreadReply struct {
	// Thread is a name such as "t1".
	Thread string
}

func decodeThreadReply(f fields) ThreadReply {
	return ThreadReply{
		Thread: f.Get("thread").String(),
	}
}

// LengthReply has the thread's new length.
type LengthReply struct {
	// Length counts its messages.
	Length int
}

func decodeLengthReply(f fields) LengthReply {
	return LengthReply{
		Length: f.Get("length").Int(),
	}
}

// SpliceRequest replaces the messages from start up to end.
type SpliceRequest struct {
	// Start is the first index.
	Start int
	// End is the thread's length by default.
	End *int
	// Messages take the range's place. Every call must keep its result.
	Messages []Draft
}

func (v SpliceRequest) encode(r request) request {
	r = r.with("start", v.Start)
	if v.End != nil {
		r = r.with("end", *v.End)
	}
	r = r.with("messages", encodeObjects(v.Messages))
	return r
}

// ReadRequest picks the messages from start up to end.
type ReadRequest struct {
	// Start is the first index.
	Start *int
	// End is the thread's length by default.
	End *int
	// Content is true by default. False leaves out text and arguments.
	Content *bool
}

func (v ReadRequest) encode(r request) request {
	if v.Start != nil {
		r = r.with("start", *v.Start)
	}
	if v.End != nil {
		r = r.with("end", *v.End)
	}
	if v.Content != nil {
		r = r.with("content", *v.Content)
	}
	return r
}

// A Message is an entry of a thread.
type Message struct {
	// Index is its place, from 0.
	Index int
	// Role is "user", "assistant" or "tool".
	Role string
	// Bytes is the size of the whole message.
	Bytes int
	// MediaBytes is the part of that which stands for images and PDFs. A copy with a text has none.
	MediaBytes int
	// Text is what it says.
	Text string
	// Calls are those of an assistant message.
	Calls []Call
	// CallID names the call that a tool message answers.
	CallID string
	// Name is the tool of a tool message.
	Name string

	copied, rewritten bool // by Keep and Rewrite
}

func decodeMessage(f fields) Message {
	return Message{
		Index:      f.Get("index").Int(),
		Role:       f.Get("role").String(),
		Bytes:      f.Get("bytes").Int(),
		MediaBytes: f.Get("media_bytes").Int(),
		Text:       f.Get("text").String(),
		Calls:      eachObject(f.Get("tool_calls"), decodeCall),
		CallID:     f.Get("call_id").String(),
		Name:       f.Get("name").String(),
	}
}

// ReadReply has the messages, and the length of the whole thread.
type ReadReply struct {
	// Length counts the messages of the whole thread.
	Length int
	// Messages are those of the range.
	Messages []Message
}

func decodeReadReply(f fields) ReadReply {
	return ReadReply{
		Length:   f.Get("length").Int(),
		Messages: eachObject(f.Get("messages"), decodeMessage),
	}
}

// A Size is the host's estimate of a thread's next request.
type Size struct {
	// Tokens is all of it, in tokens.
	Tokens int
	// Bytes is all of it, in bytes.
	Bytes int
	// FixedBytes is the part that was system prompt and tools in the last request.
	FixedBytes int
	// Window is the model's context window in tokens, if it is known.
	Window int
}

func decodeSize(f fields) Size {
	return Size{
		Tokens:     f.Get("tokens").Int(),
		Bytes:      f.Get("bytes").Int(),
		FixedBytes: f.Get("fixed_bytes").Int(),
		Window:     f.Get("window").Int(),
	}
}

// ValidateRequest has a schema, and the value or text to check.
type ValidateRequest struct {
	// Schema is a JSON Schema.
	Schema Value
	// Value is the JSON to check.
	Value Value
	// Text is text to check, in place of a value.
	Text *string
	// Extract takes the final JSON value of a text, in a fence or amid prose, and never an earlier one in its place.
	Extract bool
}

func (v ValidateRequest) encode(r request) request {
	r = r.with("schema", v.Schema)
	if v.Value != "" {
		r = r.with("value", v.Value)
	}
	if v.Text != nil {
		r = r.with("text", *v.Text)
	}
	if v.Extract {
		r = r.with("extract", v.Extract)
	}
	return r
}

// A Validation has the problem, or any extracted value.
type Validation struct {
	// Valid is true if the JSON meets the schema.
	Valid bool
	// Problem is why it does not.
	Problem string
	// Value is the JSON that was extracted.
	Value Value
}

func decodeValidation(f fields) Validation {
	return Validation{
		Valid:   f.Get("valid").Bool(),
		Problem: f.Get("problem").String(),
		Value:   f.Get("value"),
	}
}

// PutArtifactRequest has the text to store.
type PutArtifactRequest struct {
	// Text is the artifact's content.
	Text string
}

func (v PutArtifactRequest) encode(r request) request {
	r = r.with("text", v.Text)
	return r
}

// ArtifactReply has an artifact://ID that tools can read.
type ArtifactReply struct {
	// Artifact names the stored text.
	Artifact string
}

func decodeArtifactReply(f fields) ArtifactReply {
	return ArtifactReply{
		Artifact: f.Get("artifact").String(),
	}
}

// ReadArtifactRequest picks a page, in bytes.
type ReadArtifactRequest struct {
	// Artifact is an artifact://ID.
	Artifact string
	// Offset is where the page starts.
	Offset int
	// Limit is 64 KiB by default, and at most 1 MiB.
	Limit int
}

func (v ReadArtifactRequest) encode(r request) request {
	r = r.with("artifact", v.Artifact)
	r = r.with("offset", v.Offset)
	r = r.with("limit", v.Limit)
	return r
}

// A Page is part of an artifact. The next one starts at next, until that is size.
type Page struct {
	// Text holds whole characters.
	Text string
	// Next is where the next page starts.
	Next int
	// Size counts the bytes of the whole artifact.
	Size int
}

func decodePage(f fields) Page {
	return Page{
		Text: f.Get("text").String(),
		Next: f.Get("next").Int(),
		Size: f.Get("size").Int(),
	}
}

// InstructionsRequest names a path, or an unanswered call for its path or cwd.
type InstructionsRequest struct {
	// Path is in the workspace.
	Path string
	// Call is a call's id, in place of a path.
	Call string
	// Skip lists files that have been seen already.
	Skip []string
}

func (v InstructionsRequest) encode(r request) request {
	if v.Path != "" {
		r = r.with("path", v.Path)
	}
	if v.Call != "" {
		r = r.with("call", v.Call)
	}
	r = r.with("skip", v.Skip)
	return r
}

// Instructions are a folder's rules.
type Instructions struct {
	// Path is the file.
	Path string
	// Text includes its imports, but for the files that the run's context gave.
	Text string
}

func decodeInstructions(f fields) Instructions {
	return Instructions{
		Path: f.Get("path").String(),
		Text: f.Get("text").String(),
	}
}

// InstructionsReply lists rule files.
type InstructionsReply struct {
	// Instructions are each folder's AGENTS.md, or else its CLAUDE.md.
	Instructions []Instructions
}

func decodeInstructionsReply(f fields) InstructionsReply {
	return InstructionsReply{
		Instructions: eachObject(f.Get("instructions"), decodeInstructions),
	}
}

// Child describes a child, which has at most its parent's authority.
type Child struct {
	// Prompt is the child's job.
	Prompt string
	// Program is "builtin:task" (the default), another built-in, "self", or a name that the user gave one.
	Program string
	// Input is JSON for its loop.
	Input Value
	// OutputSchema is what its value must meet.
	OutputSchema Value
	// Model is another model of the same provider.
	Model string
	// Tools names some of the parent's. The default is all of them.
	Tools []string
	// ReadOnly leaves out every tool with an effect.
	ReadOnly bool
	// Paths confines the child to parts of the workspace, and to the file tools.
	Paths []string
	// MaxTurns bounds its turns. The default is 64.
	MaxTurns int
	// MaxToolCalls bounds its tool calls.
	MaxToolCalls int
	// MaxTokens bounds its tokens.
	MaxTokens int
	// MaxCost bounds what it costs.
	MaxCost float64
	// Parts sets one of so many equal parts of what is left of the budgets aside for it. By default it shares them with its parent.
	Parts int
	// Draft has it work on a private copy of the workspace, whose changes agent.apply brings in.
	Draft bool
}

func (v Child) encode(r request) request {
	r = r.with("prompt", v.Prompt)
	if v.Program != "" {
		r = r.with("program", v.Program)
	}
	if v.Input != "" {
		r = r.with("input", v.Input)
	}
	if v.OutputSchema != "" {
		r = r.with("output_schema", v.OutputSchema)
	}
	if v.Model != "" {
		r = r.with("model", v.Model)
	}
	if v.Tools != nil {
		r = r.with("tools", v.Tools)
	}
	if v.ReadOnly {
		r = r.with("read_only", v.ReadOnly)
	}
	if len(v.Paths) > 0 {
		r = r.with("paths", v.Paths)
	}
	if v.MaxTurns != 0 {
		r = r.with("max_turns", v.MaxTurns)
	}
	if v.MaxToolCalls != 0 {
		r = r.with("max_tool_calls", v.MaxToolCalls)
	}
	if v.MaxTokens != 0 {
		r = r.with("max_tokens", v.MaxTokens)
	}
	if v.MaxCost != 0 {
		r = r.with("max_cost", v.MaxCost)
	}
	if v.Parts != 0 {
		r = r.with("parts", v.Parts)
	}
	if v.Draft {
		r = r.with("draft", v.Draft)
	}
	return r
}

// SpawnReply has the child's name, such as "a1".
type SpawnReply struct {
	// Agent names the child.
	Agent string
}

func decodeSpawnReply(f fields) SpawnReply {
	return SpawnReply{
		Agent: f.Get("agent").String(),
	}
}

// WaitRequest names children. The default is all that have not been waited for.
type WaitRequest struct {
	// Agents are the children's names.
	Agents []string
}

func (v WaitRequest) encode(r request) request {
	if len(v.Agents) > 0 {
		r = r.with("agents", v.Agents)
	}
	return r
}

// An Outcome is how a child ended.
type Outcome struct {
	// Agent names the child.
	Agent string
	// OK is true if it completed.
	OK bool
	// Text is its answer.
	Text string
	// Value is its structured answer, if it gave one.
	Value Value
	// Error is why it failed, if it did.
	Error *Error
	// Turns counts the model answers that it used.
	Turns int
	// ToolCalls counts the tool calls that it used.
	ToolCalls int
	// Usage counts the tokens that it used.
	Usage Usage
}

func decodeOutcome(f fields) Outcome {
	return Outcome{
		Agent:     f.Get("agent").String(),
		OK:        f.Get("ok").Bool(),
		Text:      f.Get("text").String(),
		Value:     f.Get("value"),
		Error:     optional(f.Get("error"), decodeError),
		Turns:     f.Get("turns").Int(),
		ToolCalls: f.Get("tool_calls").Int(),
		Usage:     decodeUsage(f.Get("usage").fields()),
	}
}

// WaitReply has an outcome for each child, in order.
type WaitReply struct {
	// Results are how they ended.
	Results []Outcome
}

func decodeWaitReply(f fields) WaitReply {
	return WaitReply{
		Results: eachObject(f.Get("results"), decodeOutcome),
	}
}

// ApplyRequest names a child that had a draft, and has been waited for.
type ApplyRequest struct {
	// Agent names the child.
	Agent string
}

func (v ApplyRequest) encode(r request) request {
	r = r.with("agent", v.Agent)
	return r
}

// ApplyReply says what became of the draft's changes.
type ApplyReply struct {
	// Applied is true if they are in the workspace. Otherwise none is.
	Applied bool
	// Conflicts are the paths that have changed in the workspace too, in ways that do not merge.
	Conflicts []string
	// LeftOut are paths whose changes stay in the draft, such as installed packages.
	LeftOut []string
}

func decodeApplyReply(f fields) ApplyReply {
	return ApplyReply{
		Applied:   f.Get("applied").Bool(),
		Conflicts: each(f.Get("conflicts"), Value.String),
		LeftOut:   each(f.Get("left_out"), Value.String),
	}
}

// InputRequest asks for what a person has sent.
type InputRequest struct {
	// Wait is true by default. With nobody there, waiting suspends the run.
	Wait *bool
	// TimeoutMs bounds the wait, which by default lasts for ever.
	TimeoutMs *int64
}

func (v InputRequest) encode(r request) request {
	if v.Wait != nil {
		r = r.with("wait", *v.Wait)
	}
	if v.TimeoutMs != nil {
		r = r.with("timeout_ms", *v.TimeoutMs)
	}
	return r
}

// InputReply is the oldest message that has not been read.
type InputReply struct {
	// Text is empty if nothing was sent.
	Text string
	// TimedOut is true if none came in time.
	TimedOut bool
}

func decodeInputReply(f fields) InputReply {
	return InputReply{
		Text:     f.Get("text").String(),
		TimedOut: f.Get("timed_out").Bool(),
	}
}

// SleepRequest says how long to wait.
type SleepRequest struct {
	// Ms is the time in milliseconds. What passes while the run is stopped counts.
	Ms int64
}

func (v SleepRequest) encode(r request) request {
	r = r.with("ms", v.Ms)
	return r
}

// SignalRequest names the signal to wait for.
type SignalRequest struct {
	// Name is the signal's.
	Name string
	// OrNames are other signals that end the wait too. The oldest of any of the names is taken.
	OrNames []string
	// OrInput also ends the wait when there is input, which it leaves for input.next.
	OrInput bool
	// TimeoutMs bounds the wait, which by default lasts for ever. With 0, only a signal that is already there is taken.
	TimeoutMs *int64
}

func (v SignalRequest) encode(r request) request {
	r = r.with("name", v.Name)
	if len(v.OrNames) > 0 {
		r = r.with("or_names", v.OrNames)
	}
	if v.OrInput {
		r = r.with("or_input", v.OrInput)
	}
	if v.TimeoutMs != nil {
		r = r.with("timeout_ms", *v.TimeoutMs)
	}
	return r
}

// A Signal is the oldest unread message of a name, or the reason why there is none.
type Signal struct {
	// Name is that of the signal that was taken.
	Name string
	// Value is the JSON that was sent with it.
	Value Value
	// TimedOut is true if none came in time.
	TimedOut bool
	// HasInput is true if input ended the wait instead.
	HasInput bool
}

func decodeSignal(f fields) Signal {
	return Signal{
		Name:     f.Get("name").String(),
		Value:    f.Get("value"),
		TimedOut: f.Get("timed_out").Bool(),
		HasInput: f.Get("has_input").Bool(),
	}
}

// ApprovalRequest is something of the loop's own for a person to approve.
type ApprovalRequest struct {
	// Title says in a line what would be done.
	Title string
	// Payload is any JSON that the person should see.
	Payload Value
}

func (v ApprovalRequest) encode(r request) request {
	r = r.with("title", v.Title)
	if v.Payload != "" {
		r = r.with("payload", v.Payload)
	}
	return r
}

// A Decision is a person's answer to a request for approval.
type Decision struct {
	// Approved is true if they agreed.
	Approved bool
	// Reason is why not, if one was given.
	Reason string
}

func decodeDecision(f fields) Decision {
	return Decision{
		Approved: f.Get("approved").Bool(),
		Reason:   f.Get("reason").String(),
	}
}

// FetchRequest is an HTTP request to a host that the user has allowed.
type FetchRequest struct {
	// URL starts with http:// or https://.
	URL string
	// Method is GET by default.
	Method string
	// Headers is an object of strings.
	Headers Value
	// Body is text to send.
	Body string
	// Base64 is bytes to send, in place of a body.
	Base64 string
	// TimeoutMs bounds the whole exchange.
	TimeoutMs int64
	// MaxBytes bounds the response's body.
	MaxBytes int
	// Exact asks for the response's own bytes, as base64 if its text would differ from them.
	Exact bool
	// NoRedirects returns a redirect instead of following it.
	NoRedirects bool
}

func (v FetchRequest) encode(r request) request {
	r = r.with("url", v.URL)
	if v.Method != "" {
		r = r.with("method", v.Method)
	}
	if v.Headers != "" {
		r = r.with("headers", v.Headers)
	}
	if v.Body != "" {
		r = r.with("body", v.Body)
	}
	if v.Base64 != "" {
		r = r.with("base64", v.Base64)
	}
	if v.TimeoutMs != 0 {
		r = r.with("timeout_ms", v.TimeoutMs)
	}
	if v.MaxBytes != 0 {
		r = r.with("max_bytes", v.MaxBytes)
	}
	if v.Exact {
		r = r.with("exact", v.Exact)
	}
	if v.NoRedirects {
		r = r.with("no_redirects", v.NoRedirects)
	}
	return r
}

// A FetchReply is an HTTP response, of any status.
type FetchReply struct {
	// Status is a code such as 200.
	Status int
	// Headers is an object of strings, with names in lower case.
	Headers Value
	// Body is the response's text.
	Body string
	// Base64 has the bytes instead, if they are not text.
	Base64 string
	// URL is where redirects led, if any were followed.
	URL string
}

func decodeFetchReply(f fields) FetchReply {
	return FetchReply{
		Status:  f.Get("status").Int(),
		Headers: f.Get("headers"),
		Body:    f.Get("body").String(),
		Base64:  f.Get("base64").String(),
		URL:     f.Get("url").String(),
	}
}

// ReadFileRequest names a file of the workspace, or a part of one.
type ReadFileRequest struct {
	// Path is the file.
	Path string
	// Offset is where to start, in bytes.
	Offset int
	// Limit bounds the bytes to read. By default the rest is read, or refused with too_large if it does not fit in a reply.
	Limit int
}

func (v ReadFileRequest) encode(r request) request {
	r = r.with("path", v.Path)
	if v.Offset != 0 {
		r = r.with("offset", v.Offset)
	}
	if v.Limit != 0 {
		r = r.with("limit", v.Limit)
	}
	return r
}

// FileContent is what a file holds, without numbering or cuts.
type FileContent struct {
	// Text holds whole characters.
	Text string
	// Base64 has the bytes instead, if they are not text.
	Base64 string
	// Next is where the next part starts. At the end it equals size.
	Next int
	// Size counts the bytes of the whole file.
	Size int
}

func decodeFileContent(f fields) FileContent {
	return FileContent{
		Text:   f.Get("text").String(),
		Base64: f.Get("base64").String(),
		Next:   f.Get("next").Int(),
		Size:   f.Get("size").Int(),
	}
}

// ListFilesRequest picks files of the workspace.
type ListFilesRequest struct {
	// Path is the folder to look in, at any depth. The default is the workspace.
	Path string
	// Glob keeps the files that match it, as in search_files.
	Glob string
	// After is the next of the page before.
	After string
	// Limit bounds the files of one page.
	Limit int
}

func (v ListFilesRequest) encode(r request) request {
	if v.Path != "" {
		r = r.with("path", v.Path)
	}
	if v.Glob != "" {
		r = r.with("glob", v.Glob)
	}
	if v.After != "" {
		r = r.with("after", v.After)
	}
	if v.Limit != 0 {
		r = r.with("limit", v.Limit)
	}
	return r
}

// A FileEntry is a file in a list.
type FileEntry struct {
	// Path is relative to the workspace, with forward slashes.
	Path string
	// Size counts its bytes.
	Size int
}

func decodeFileEntry(f fields) FileEntry {
	return FileEntry{
		Path: f.Get("path").String(),
		Size: f.Get("size").Int(),
	}
}

// A Listing is a page of files.
type Listing struct {
	// Files are sorted by path.
	Files []FileEntry
	// Next asks for the next page, as after. It is empty on the last.
	Next string
}

func decodeListing(f fields) Listing {
	return Listing{
		Files: eachObject(f.Get("files"), decodeFileEntry),
		Next:  f.Get("next").String(),
	}
}

// EmitRequest is an event of the loop's own.
type EmitRequest struct {
	// Name says what kind of event it is.
	Name string
	// Value is any JSON.
	Value Value
}

func (v EmitRequest) encode(r request) request {
	r = r.with("name", v.Name)
	if v.Value != "" {
		r = r.with("value", v.Value)
	}
	return r
}
