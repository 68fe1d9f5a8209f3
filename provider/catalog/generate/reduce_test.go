package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheTableIsUpToDate(t *testing.T) {
	table, err := os.ReadFile("../" + tableFile)
	if err != nil || !strings.HasPrefix(strings.ReplaceAll(string(table), "\r", ""), stamp()) {
		t.Errorf("%s is older than its generator: run go generate ./provider/catalog (%v)", tableFile, err)
	}
}

func TestReduceKeepsTextModelsOfKnownServices(t *testing.T) {
	rows, err := reduce([]byte(`{
		"xai/big": {"litellm_provider": "xai", "mode": "chat", "max_input_tokens": 1000000, "max_output_tokens": 64,
			"supports_function_calling": true, "supports_sampling_params": false, "deprecation_date": "2030-01-02", "successor_model": "xai/next",
			"input_cost_per_token": 1.1e-6, "output_cost_per_token": 2e-6, "cache_creation_input_token_cost": 3e-6,
			"input_cost_per_token_above_200k_tokens": 4e-6, "input_cost_per_token_above_200k_tokens_batches": 9},
		"xai/latest": {"alias_of": "xai/big"},
		"xai/twice": {"litellm_provider": "xai", "mode": "chat", "max_input_tokens": 2},
		"twice": {"litellm_provider": "xai", "mode": "chat", "max_input_tokens": 1},
		"xai/embed": {"litellm_provider": "xai", "mode": "embedding", "max_input_tokens": 1},
		"xai/voice": {"litellm_provider": "xai", "mode": "chat", "max_input_tokens": 1, "supported_output_modalities": ["text", "audio"]},
		"azure/eu/big": {"litellm_provider": "azure", "mode": "chat", "max_input_tokens": 1},
		"other/big": {"litellm_provider": "other", "mode": "chat", "max_input_tokens": 1}}`))
	want := []string{"xai\tbig\t1000000\t64\ttf\t2030-01-02\tnext\t0,1.1,2,0,3;200000,4,0,0,0", "xai\tlatest\tbig", "xai\ttwice\t2\t0\t\t\t\t-"}
	if err != nil || !slices.Equal(rows, want) {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestReduceRefusesTiersThatWouldBeLost(t *testing.T) {
	_, err := reduce([]byte(`{"m": {"litellm_provider": "xai", "mode": "chat", "input_cost_per_token": 1, "output_cost_per_token": 1,
		"input_cost_per_token_above_1k_tokens": 2, "input_cost_per_token_above_2k_tokens": 3}}`))
	if err == nil {
		t.Error("a second tier was dropped")
	}
}
