package openaiapi

import (
	"testing"

	"github.com/rssrun/rssrun/provider"
)

func TestTheCacheIsCountedUnderEachVendorsNames(t *testing.T) {
	read := provider.Usage{InputTokens: 90, OutputTokens: 5, CachedTokens: 40}
	both := provider.Usage{InputTokens: 90, OutputTokens: 5, CachedTokens: 40, CacheWriteTokens: 3}
	for counts, want := range map[string]provider.Usage{
		`"prompt_tokens":90,"num_cached_tokens":40`:                                                         read,
		`"prompt_tokens":90,"prompt_token_details":{"cached_tokens":40}`:                                    read,
		`"prompt_tokens":90,"cached_tokens":40,"prompt_tokens_details":null`:                                read,
		`"input_tokens":90,"input_tokens_details":{"cached_tokens":40,"cache_write_tokens":3}`:              both,
		`"prompt_tokens":90,"prompt_tokens_details":{"cached_tokens":40,"cache_creation_tokens":3}`:         both,
		`"prompt_tokens":90,"cache_read_input_tokens":40,"cache_creation_input_tokens":3,"total_tokens":95`: both,
		`"prompt_tokens":47,"cache_read_input_tokens":40,"cache_creation_input_tokens":3,"total_tokens":95`: both,
		`"prompt_tokens":10,"cache_read_input_tokens":80`:                                                   {InputTokens: 90, OutputTokens: 5, CachedTokens: 80},
	} {
		if got := ParseUsage([]byte(`{"completion_tokens":5,` + counts + `}`)); got != want {
			t.Errorf("%s: got %+v", counts, got)
		}
	}
}
