package anthropic_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/anthropicmock"
	"github.com/rssrun/rssrun/provider"
)

// BenchmarkLongHistory compares a call with posting as many ready-made bytes.
func BenchmarkLongHistory(b *testing.B) {
	const turns, resultBytes = 1000, 4000
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		mock.Stream(begin, hi, ended)(w, nil)
	}))
	defer server.Close()
	b.Run("call", func(b *testing.B) {
		model, request := connect(b, provider.Endpoint{BaseURL: server.URL}), withTools()
		for i := range turns {
			id := fmt.Sprint("c", i)
			request.Messages = append(request.Messages, foreignCalls(id), result(id, strings.Repeat("x", resultBytes)))
		}
		for b.Loop() {
			if _, err := model.Complete(b.Context(), request, nil); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("bytes", func(b *testing.B) {
		body := make([]byte, turns*(resultBytes+180))
		for b.Loop() {
			response, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(body))
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	})
}
