package exchange

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/provider"
)

// classify decides what can be done about a failure. Status is 0 for an error
// inside a stream that names none, and text is in lower case.
func classify(status int, text string, toldToWait bool) provider.ErrorKind {
	throttled := status == http.StatusTooManyRequests
	switch {
	case status == http.StatusUnauthorized, status == http.StatusProxyAuthRequired:
		return provider.Auth
	// These come early because they quote the model, which may have written anything.
	case containsAny(text, "tool_use_failed", "output_parse_failed", "json_validate_failed"), // Groq
		containsAny(text, "tool call validation failed", "failed to call a function"), // the same, through a gateway
		containsAny(text, "error parsing tool call", "failed to parse tool call"):     // Ollama and llama.cpp
		return provider.InvalidAnswer
	case status == http.StatusPaymentRequired,
		containsAny(text, "insufficient_quota", "billing_hard_limit", "credit balance", "insufficient credits", "insufficient balance"),
		containsAny(text, "billing_error", "api usage limits", "spend_limit_reached", "blocked_api_access"),
		containsAny(text, "used all available credits", "have any credits"), // xAI
		// Gemini says this of its per-minute limits too. It names a short wait even when that cannot help.
		strings.Contains(text, "exceeded your current quota") && (!toldToWait || strings.Contains(text, "perday")),
		(throttled || containsAny(text, "quota", "rate_limit")) && zeroLimitWording().MatchString(text):
		return provider.Quota
	case !throttled && overflowWording().MatchString(text):
		return provider.ContextOverflow
	// One request above a per-minute allowance can never pass.
	case status == http.StatusRequestEntityTooLarge, containsAny(text, "request too large", "request_too_large"):
		return provider.TooLarge
	case throttled:
		return provider.RateLimit
	case status < http.StatusInternalServerError &&
		containsAny(text, "content_filter", "content filtering", "content_policy", "content management policy", "usage policy", "was flagged", "bio_policy", "policy_violation"):
		return provider.Refusal
	case status == http.StatusForbidden, containsAny(text, "authentication_error", "permission_error"), badKeyWording().MatchString(text):
		return provider.Auth
	case containsAny(text, "capacity_exceeded", "capacity exceeded"), // Groq
		status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooEarly,
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return provider.Overloaded
	case containsAny(text, "rate_limit", "rate limit", "too many requests", "resource_exhausted"):
		return provider.RateLimit
	case status != 0, containsAny(text, "invalid_request", "badrequest", "invalid_argument", "not_found", "invalid_prompt", "invalid_encrypted", "data_residency"):
		return provider.BadRequest
	default:
		return provider.Overloaded
	}
}

// zeroLimitWording is how a plan that does not include the model is reported.
var zeroLimitWording = lazyregexp.New(`(\blimit:? |quota_?(limit_)?value:)0($|[^\d.]|\.($|\D))`)

// badKeyWording is for the servers that refuse a key with status 400, as xAI and Gemini do.
var badKeyWording = lazyregexp.New(`(invalid|incorrect|wrong|missing|pass a valid)[ _](x-)?api[ _-]?key|api[ _]key[ _](is |has )?(not valid|invalid|expired|not found)`)

var overflowWording = lazyregexp.New(strings.Join([]string{
	`context[ _](length|window|size|limit)[ _a-z]{0,20}(exceed|overflow|is only)`,
	`(exceed|greater than|longer than|larger than|overflows).{0,60}context[ _](length|window|size|limit)`,
	`maximum (context|prompt|model) length`,
	`context length of only`,
	`(prompt|input|conversation|all messages) (is )?too long`,
	`too_many_prompt_tokens|too many tokens: size limit|maximum context limit`,
	`input tokens exceeds? (the )?(maximum|configured)|current length is \d+ while limit is`,
	`input (token count|length).{0,40}exceeds`,
	`reduce the length of the messages`,
	`exceeded model token limit`,
	`prompt exceeds max length|range of input length|configured context size`,
	`prompt token count.{0,20}exceeds`,
	"`inputs` tokens \\+ `max_new_tokens`",
}, "|"))

var windowWording = lazyregexp.New(`(?:` + strings.Join([]string{
	`(?:context|prompt|model) (?:length|window|size)(?: is| of)?(?: only)?:?`,
	`tokens allowed`,
	`token limit:`,
	`(?:exceeds the|configured) limit of|allowed input length of`,
	`\d (?:tokens )?>`,
	`must be <=`,
	`while limit is|limit for this model is`,
}, "|") + `) \(?(\d[\d,]{2,10})|(\d[\d,]{2,10}) maximum context`)

// windowIn returns the context window that an overflow names, or 0.
func windowIn(text string) int {
	match := windowWording().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	window, _ := strconv.Atoi(strings.ReplaceAll(match[1]+match[2], ",", ""))
	return window
}
