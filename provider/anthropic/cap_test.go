package anthropic_test

import (
	"strings"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/anthropicmock"
	"github.com/rssrun/rssrun/provider"
)

func TestTheDefaultCapIsTheModelsOwnWhileTheWindowHasRoom(t *testing.T) {
	server, model := serve(t, mock.Model{}, mock.Say("ok"))
	for _, test := range []struct {
		model            string
		bytes, set, want int
	}{
		{"claude-opus-5-5", 1, 0, 128000},
		{"claude-opus-5-5", 1, 500, 500},
		{"claude-opus-5-5", 2_700_000, 0, 64000},
		{"claude-opus-99", 1, 0, 128000},
		{"claude-haiku-4-5", 1, 0, 64000},
		{"claude-haiku-4-5", 600_000, 0, 32000},
		{"unknown", 1, 0, 32000},
	} {
		prompt := provider.NewText(provider.User, strings.Repeat("x", test.bytes))
		step(t, model, &provider.Request{Model: test.model, MaxOutputTokens: test.set, Messages: []*provider.Message{prompt}})
		if got := server.Last().MaxTokens; got != test.want {
			t.Errorf("%+v: sent %d", test, got)
		}
	}
}
