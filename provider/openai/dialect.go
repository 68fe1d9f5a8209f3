package openai

import (
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
)

// quirks are the ways in which a server wants its requests worded. None of
// them changes what is asked: a refused temperature, say, stays an error.
type quirks uint8

const (
	completionTokens quirks = 1 << iota // max_completion_tokens, not max_tokens
	noStreamOptions
	noReasoning
	noCacheBreakpoints
	// These three are for turns that another model wrote.
	padReasoning  // DeepSeek wants reasoning_content in every answer
	padSignatures // Gemini wants a thought signature on the first call of each
	shortCallIDs  // OpenAI takes 40 characters, and Mistral exactly nine
	// noResponseFormat is never remembered, as the fault may be one schema's.
	noResponseFormat
)

// guessDialect prefers max_tokens, because a server that does not know the
// newer name often ignores it, and then nothing caps the answer.
func guessDialect(hostname string, dropReasoning bool) (guess quirks) {
	if strings.HasSuffix(hostname, ".openai.com") || openaiapi.IsAzure(hostname) {
		guess |= completionTokens
	}
	if dropReasoning {
		guess |= noReasoning
	}
	return guess
}

var unknownFieldWording = lazyregexp.New(`unsupported|not support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed)|extra (input|field|param)|additional propert|instead`)

// remedies returns the quirks to toggle in dialect that would answer a refusal.
func remedies(err error, request *provider.Request, dialect quirks) (toggle quirks) {
	complaint := exchange.ComplaintOf(err, provider.BadRequest)
	text, says := string(complaint), complaint.Says
	if says("stream_options", "include_usage") {
		toggle |= noStreamOptions
	}
	if len(request.OutputSchema) > 0 && says("response_format", "json_schema") {
		toggle |= noResponseFormat
	}
	if says("reasoning_content") && says("missing", "must be passed back") {
		toggle |= padReasoning
	}
	if says("thought_signature") && says("missing") {
		toggle |= padSignatures
	}
	if says("].id'", "tool_call_id'", "tool call id") && says("too long", "length of") {
		toggle |= shortCallIDs
	}
	// A breakpoint needs content in blocks, which some servers do not take.
	if openaiapi.CachesOnRequest(request.Model) && says("cache_control", ".content", "'content'", `"content"`, " content]", "content must", "content should") {
		toggle |= noCacheBreakpoints
	}
	// These two are also named when their value is wrong, or missing.
	unknown := unknownFieldWording().MatchString(text)
	if unknown && strings.Contains(strings.NewReplacer("reasoning_effort", "", "reasoning model", "").Replace(text), "reasoning") {
		toggle |= noReasoning
	}
	toggle &^= dialect
	if unknown && request.MaxOutputTokens > 0 && says(dialect.capField()) {
		toggle |= completionTokens
	}
	return toggle
}

func (q quirks) capField() string {
	if q&completionTokens != 0 {
		return "max_completion_tokens"
	}
	return "max_tokens"
}
