package responses

import (
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
)

// quirks are what a server makes us leave out of a request. None of them
// changes what is asked: a refused temperature, say, stays an error.
type quirks uint8

const (
	noInclude quirks = 1 << iota // the model has no reasoning to encrypt
	noItemIDs                    // the server looks ids up, though it stored nothing
	noReasoning
	noTextFormat
	noCacheControl

	// lasting quirks are a model's. The others may be the fault of one schema,
	// or of one conversation's reasoning, which a change of account makes unreadable.
	lasting = noInclude | noItemIDs | noCacheControl
)

// remedies returns the quirks that would answer a refusal.
func remedies(err error, request *provider.Request) quirks {
	says := exchange.ComplaintOf(err, provider.BadRequest).Says
	switch {
	case openaiapi.CachesOnRequest(request.Model) && says("cache_control"):
		return noCacheControl
	case says("encrypted content is not supported", "reasoning.encrypted_content", "'include'", `"include"`, "`include`", "(include"):
		return noInclude
	case says("encrypted content", "encrypted_content", "could not decrypt", "required following item"):
		return noReasoning
	case says("items are not persisted", "item with id", "without its required", "duplicate item", "].id'", "].id)"):
		return noItemIDs
	case len(request.OutputSchema) > 0 && says("text.format", "json_schema", "response_format"):
		return noTextFormat
	}
	return 0
}
