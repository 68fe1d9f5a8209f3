package agent

import (
	"cmp"
	"strings"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

// An Ending decides when the model has given its result.
type Ending struct {
	// Schema, if it exists, is what the result must meet.
	Schema rssrun.Value
	// Corrections is how many times the model may miss Schema and try again.
	Corrections int

	// Done is set once there is a result, in Text and Value.
	Done  bool
	Text  string
	Value rssrun.Value

	conversation *Conversation
	tool         string
	misses       int
	stalls       stalls
}

// NewEnding holds the result to the run's output schema, if it has one.
func NewEnding(c *Conversation) *Ending {
	return &Ending{Schema: c.run.OutputSchema, Corrections: 2, conversation: c}
}

// Judge takes an answer with no calls. It is the result, or else the model is told what is missing.
func (e *Ending) Judge(answer rssrun.Answer) error {
	if stalled, err := e.Stalled(answer); stalled || err != nil {
		return err
	}
	cut := e.stalls.cut
	e.Text, e.stalls.cut = answer.Text, ""
	if !strings.HasPrefix(answer.Text, cut) {
		e.Text = strings.TrimSpace(cut + "\n\n" + answer.Text)
	}
	if e.Schema.Exists() {
		return e.extract(cut, answer.Text)
	}
	e.Done = true
	return nil
}

func (e *Ending) extract(cut, text string) error {
	value, problem, err := rssrun.Extract(e.Schema, text)
	if problem != "" && cut != "" {
		value, err = e.continued(cut, text)
	}
	if e.Value, e.Done = value, value != ""; e.Done || err != nil {
		return err
	}
	if err := e.miss(problem); err != nil {
		return err
	}
	return Tell("That does not meet the output schema: " + problem + "\nAnswer again, with only the corrected JSON.")
}

// continued finds a value that the model went on with from where it was cut. One
// that was whole before the cut is only a draft.
func (e *Ending) continued(cut, text string) (rssrun.Value, error) {
	draft, _, draftErr := rssrun.Extract(e.Schema, cut)
	value, _, err := rssrun.Extract(e.Schema, cut+text)
	if value == draft {
		value = ""
	}
	return value, cmp.Or(draftErr, err)
}

func (e *Ending) miss(problem string) error {
	if e.misses++; e.misses <= e.Corrections {
		return nil
	}
	return &rssrun.Error{Code: "invalid_output", Message: "the answer does not meet the output schema: " + problem}
}

// Tool is how a model hands in its result with a call. Pass each round's results to [Ending.Review].
func (e *Ending) Tool(name, description string) Tool {
	e.tool = name
	schema, field := argumentsFor(e.Schema)
	return Tool{Final: true, Tool: rssrun.Tool{Name: name, Description: description, Schema: schema}, Run: func(value rssrun.Value) (string, error) {
		if field != "" {
			value = value.Get(field)
		}
		if !e.Schema.Exists() {
			if blank(value.String()) {
				return "", &rssrun.Error{Code: "invalid_arguments", Message: "the text is blank; give your final answer in it"}
			}
			e.Done, e.Text = true, value.String()
			return "Done.", nil
		}
		if problem, err := rssrun.Validate(e.Schema, string(value)); err != nil || problem != "" {
			return "", cmp.Or[error](err, &rssrun.Error{Code: "invalid_arguments", Message: problem})
		}
		e.Done, e.Text, e.Value = true, string(value), value
		return "Done.", nil
	}}
}

// argumentsFor makes a tool's schema from a result's. Servers take only a plain
// object there, so anything else goes in a field.
func argumentsFor(result rssrun.Value) (schema rssrun.Value, field string) {
	if !result.Exists() {
		return `{"type":"object","properties":{"text":{"type":"string","minLength":1}},"required":["text"]}`, "text"
	}
	plain := result.Get("type").String() == "object"
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "not", "enum", "$ref"} {
		plain = plain && !result.Get(keyword).Exists()
	}
	if plain {
		return result, ""
	}
	if strings.Contains(string(result), `"$`) { // references and dialects hold only at the root
		result = rssrun.JSON(rssrun.Object{"description": "JSON that meets this schema: " + string(result)})
	}
	return `{"type":"object","properties":{"result":` + result + `},"required":["result"]}`, "result"
}

// Review counts a round whose result missed the schema, and fails with invalid_output after too many.
func (e *Ending) Review(results []rssrun.Result) error {
	for _, result := range results {
		if !e.Done && e.Schema.Exists() && result.Name == e.tool && !result.OK && result.Error.Code == "invalid_arguments" {
			return e.miss(result.Error.Message)
		}
	}
	return nil
}

// Reopen drops the result, because the task has changed.
func (e *Ending) Reopen() { e.Done, e.Text, e.Value, e.misses, e.stalls = false, "", "", 0, stalls{} }

// SendBack takes the error of a finish. If a hook of the user's refused that, it tells the model
// why, drops the result and returns nil. Any other error is returned.
func (e *Ending) SendBack(err error) error {
	refusal := errorOf(err)
	if refusal == nil || refusal.Code != "hook_failed" {
		return err
	}
	e.Reopen()
	return Tell("The work is not done yet, because " + refusal.Message + "\n\nFix the cause, without changing or getting round the check, and then give your result again.")
}

// Finish completes the run with the result.
func (e *Ending) Finish() error { return rssrun.Finish(e.Text, e.Value) }
