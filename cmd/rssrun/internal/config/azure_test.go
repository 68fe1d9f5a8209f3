package config

import "testing"

func TestABareAzureEndpointGetsTheAPIsPath(t *testing.T) {
	for endpoint, want := range map[string]string{
		"https://mine/":                       "https://mine/openai/v1",
		"https://mine?api-version=2025-04-01": "https://mine/openai?api-version=2025-04-01",
		"https://mine/gateway/v1":             "https://mine/gateway/v1",
	} {
		options, err := resolve(t, "", only(t, "AZURE_OPENAI"), "--provider=azure", "--model=gpt-99", "--base-url="+endpoint)
		if got := options.apiRoot(); err != nil || got != want {
			t.Errorf("%s: got %s, %v", endpoint, got, err)
		}
	}
}
