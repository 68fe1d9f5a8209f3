package openaiapi

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

// A recorder is a transport that keeps its request, and sends nothing.
type recorder struct{ request *http.Request }

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.request = request
	return nil, errors.New("recorded")
}

func TestEachServerIsAddressedInItsOwnWay(t *testing.T) {
	const azure, deployment = "https://mine.openai.azure.com", "/openai/deployments/gpt/chat/completions?api-version=2024-10-21"
	for _, test := range []struct{ base, key, url, bearer, apiKey string }{
		{"http://127.0.0.1/v1", "k", "http://127.0.0.1/v1/chat/completions", "Bearer k", ""},
		{"http://127.0.0.1" + deployment, "k", "http://127.0.0.1" + deployment, "", "k"},
		{azure + "/", "k", azure + "/openai/v1/chat/completions", "", "k"},
		{azure + "/openai/v1/", "k", azure + "/openai/v1/chat/completions", "", "k"},
		{azure + "/openai/deployments/gpt?api-version=2024-10-21", "eyJh.eyJi.c", azure + deployment, "Bearer eyJh.eyJi.c", ""},
	} {
		var sent recorder
		client, err := Connect(provider.Endpoint{BaseURL: test.base, APIKey: test.key, HTTPClient: &http.Client{Transport: &sent}}, "/chat/completions")
		if err != nil {
			t.Fatal(err)
		}
		_, _ = client.Post(t.Context(), nil)
		if header := sent.request.Header; sent.request.URL.String() != test.url || header.Get("Authorization") != test.bearer || header.Get("Api-Key") != test.apiKey {
			t.Errorf("%s: posted to %s with %v", test.base, sent.request.URL, header)
		}
	}
}

func TestADeploymentNeedsItsVersion(t *testing.T) {
	_, err := Connect(provider.Endpoint{BaseURL: "https://mine.openai.azure.com/openai/deployments/gpt"}, "/chat/completions")
	if err == nil || !strings.Contains(err.Error(), "api-version") {
		t.Errorf("got %v", err)
	}
}

func TestEachOfAzuresURLsLeadsToResponses(t *testing.T) {
	const azure, gateway, dated = "https://mine.openai.azure.com", "http://127.0.0.1/team", "?api-version=2025-04-01-preview"
	const v1 = azure + "/openai/v1/responses"
	for _, test := range [][2]string{
		{azure, v1},
		{azure + "/openai/", v1},
		{azure + "/openai/v1/chat/completions", v1},
		{azure + "/?api-version=2024-10-21", v1},
		{azure + "/openai/v1" + dated, v1},
		{azure + "/openai/v1?api-version=preview", v1 + "?api-version=preview"},
		{azure + "/openai/responses" + dated, azure + "/openai/responses" + dated},
		{azure + "/openai/deployments/gpt", v1},
		{azure + "/openai/deployments/gpt/chat/completions?api-version=2025-01-01-preview", v1},
		{azure + "/openai/deployments/gpt" + dated, azure + "/openai/responses" + dated},
		{gateway + "/openai/deployments/gpt?api-version=2024-10-21&team=a", gateway + "/openai/v1/responses?team=a"},
		{gateway + "/openai/deployments/gpt/responses" + dated, gateway + "/openai/deployments/gpt/responses" + dated},
		{gateway + "/openai/responses" + dated, gateway + "/openai/responses" + dated},
	} {
		var sent recorder
		client, err := Connect(provider.Endpoint{BaseURL: test[0], APIKey: "k", HTTPClient: &http.Client{Transport: &sent}}, ResponsesPath)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = client.Post(t.Context(), nil)
		if header := sent.request.Header; sent.request.URL.String() != test[1] || header.Get("Api-Key") != "k" || header.Get("Authorization") != "" {
			t.Errorf("%s: posted to %s with %v", test[0], sent.request.URL, header)
		}
	}
}
