package anthropic

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
)

const (
	minOutputLimit = 256  // a smaller number in a refusal is not the model's limit
	minRoom        = 4096 // with less left for the answer, the conversation has overflowed
)

// A dialect is what a model's refusals have taught us. Model names are no
// guide: gateways rename them, and new ones keep coming.
type dialect struct {
	outputLimit    int
	budgeted       bool // it takes a thinking budget, not a level of effort
	alwaysThinks   bool
	noForcing      bool // it cannot be made to call a tool
	noCaching      bool
	refusedEfforts []string
	refusedSchemas []string // of tools
	refusedFormat  string   // the last output schema
}

var (
	numbers     = lazyregexp.New(`\d+`)
	toolAtFault = lazyregexp.New(`\btools\.(\d+)\.\S*input_schema`)
	sumOverflow = lazyregexp.New(`(\d+) \+ \d+ > (\d+)`)
)

// reword changes the call to answer a refusal, and reports whether it could.
// A refused temperature stays an error, as no other wording asks the same.
func (c *call) reword(refusal error) bool {
	if overflow := exchange.ComplaintOf(refusal, provider.ContextOverflow); overflow.Says("max_tokens", "max_completion_tokens", "output tokens") {
		return c.fitRoom(string(overflow))
	}
	complaint := exchange.ComplaintOf(refusal, provider.BadRequest)
	text, says := string(complaint), complaint.Says
	thinking, effort := c.thinking()
	switch {
	case toolAtFault().MatchString(text):
		return c.describeSchema(number(toolAtFault().FindStringSubmatch(text)[1]) - len(c.serverTools))
	case says("thinking") && says("signature", "cannot be modified", "invalid `data`"):
		return c.dropThinking()
	case thinking.on() && says("expected `thinking`", "must start with a thinking block", "thinking may not be enabled"):
		c.unthinking = true
	case c.toolChoice() == "any" && says("tool_choice"):
		c.noForcing = true
	case thinking.Type == "disabled" && says("disabled"):
		c.alwaysThinks = true
	case (effort == "xhigh" || effort == "max") && says("effort") && says("level", "should be"):
		c.refusedEfforts = append(slices.Clip(c.refusedEfforts), effort)
	case c.sendsFormat() && says("output_config.format", "output_config:", "output format", "structured output", "schema", "grammar"):
		c.refusedFormat = string(c.request.OutputSchema)
	case thinking.Type == "adaptive" && budgetFor(c.request.ReasoningEffort) > 0 && says("adaptive", "effort", "output_config", "thinking.type"):
		c.budgeted = true
	case !c.noCaching && says("cache_control"):
		c.noCaching = true
	case says("max_tokens") && !says("budget_tokens"):
		return c.learnOutputLimit(text)
	default:
		return false
	}
	return true
}

// describeSchema moves a tool's schema into its description, so that one tool
// never spoils the request. The host still checks each call against it.
func (c *call) describeSchema(index int) bool {
	if index < 0 || index >= len(c.request.Tools) {
		return false
	}
	schema := string(c.request.Tools[index].Schema)
	if slices.Contains(c.refusedSchemas, schema) {
		return false
	}
	c.refusedSchemas = append(slices.Clip(c.refusedSchemas), schema)
	return true
}

// learnOutputLimit takes the largest number in the refusal that is below what we sent.
func (c *call) learnOutputLimit(text string) bool {
	limit := 0
	for _, digits := range numbers().FindAllString(strings.ReplaceAll(text, strings.ToLower(c.request.Model), ""), -1) {
		if n := number(digits); n < c.maxTokens() {
			limit = max(limit, n)
		}
	}
	if limit < minOutputLimit {
		return false
	}
	c.outputLimit = limit
	return true
}

// fitRoom answers a server that counts the cap against the context window.
func (c *call) fitRoom(text string) bool {
	room := minRoom
	if sum := sumOverflow().FindStringSubmatch(text); sum != nil {
		room = number(sum[2]) - number(sum[1])
	}
	if room < minRoom || room >= c.maxTokens() {
		return false
	}
	c.room = room
	return true
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
