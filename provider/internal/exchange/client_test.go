package exchange

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rssrun/rssrun/provider"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

func send(w http.ResponseWriter, text string) error {
	_, err := io.WriteString(w, text)
	w.(http.Flusher).Flush()
	return err
}

// post returns the data of the events, calling each after every one.
func post(ctx context.Context, client *Client, each func()) (data []string, err error) {
	stream, err := client.Post(ctx, [][]byte{[]byte("{"), nil, []byte("}")})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for event, err := range stream.Events() {
		if err != nil {
			return data, err
		}
		data = append(data, event.Data)
		if each != nil {
			each()
		}
	}
	return data, nil
}

func wantKind(t *testing.T, err error, kind provider.ErrorKind) {
	t.Helper()
	if got, ok := errors.AsType[*provider.Error](err); !ok || got.Kind != kind || strings.Contains(got.Message, key) {
		t.Errorf("got %#v, want %s without the key", err, kind)
	}
}

func TestBaseURLsAsPeopleTypeThem(t *testing.T) {
	for base, want := range map[string]string{
		"http://h/v1":             "http://h/v1/chat",
		" HTTP://H/v1//\r\n":      "http://h/v1/chat",
		"http://h/v1/chat/":       "http://h/v1/chat",
		"https://h":               "https://h/chat",
		"http://h/a%2Fb/?ver=1+2": "http://h/a%2Fb/chat?ver=1+2",
	} {
		if got := newClient(t, provider.Endpoint{BaseURL: base}).url.String(); got != want {
			t.Errorf("%q: got %s, want %s", base, got, want)
		}
	}
}

func TestBadSettingsAreRefusedWithoutQuotingSecrets(t *testing.T) {
	for _, endpoint := range []provider.Endpoint{
		{BaseURL: "localhost:11434/v1"}, {BaseURL: key}, {BaseURL: "ftp://h"},
		{BaseURL: "http://h", APIKey: key + "\nmore"},
		{BaseURL: "http://h", Headers: map[string]string{"X-Key": key + "\r\nOther: 1"}},
	} {
		if _, err := New(endpoint, protocol); err == nil || strings.Contains(err.Error(), key) {
			t.Errorf("%+v: got %v", endpoint, err)
		}
	}
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request reached another server") })
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away/chat":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case "/moved/chat":
			http.Redirect(w, r, "/here", http.StatusPermanentRedirect)
		default:
			body, _ := io.ReadAll(r.Body)
			_ = send(w, "data: "+string(body)+r.Header.Get("X-Api-Key"))
		}
	})
	_, err := post(t.Context(), newClient(t, provider.Endpoint{BaseURL: base + "/away", HTTPClient: &http.Client{}}), nil)
	wantKind(t, err, provider.BadRequest)
	if !strings.Contains(err.Error(), other) {
		t.Errorf("%q does not name the target", err)
	}
	if data, err := post(t.Context(), newClient(t, provider.Endpoint{BaseURL: base + "/moved"}), nil); !slices.Equal(data, []string{"{}" + key}) {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestConnectionFailures(t *testing.T) {
	dropping := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for base, kind := range map[string]provider.ErrorKind{
		dropping + "?key=" + key:                      provider.Unreachable,
		strings.Replace(dropping, "http", "https", 1): provider.BadRequest,
		untrusted.URL: provider.BadRequest,
	} {
		_, err := post(t.Context(), newClient(t, provider.Endpoint{BaseURL: base}), nil)
		wantKind(t, err, kind)
	}
}

func TestSilenceMeetsTheRightLimit(t *testing.T) {
	const short, long = 50 * time.Millisecond, time.Hour
	for name, c := range map[string]struct {
		opening, repeated string
		firstByte, idle   time.Duration
		want              provider.ErrorKind
	}{
		"no headers":             {"", "", short, long, provider.FirstByteTimeout},
		"headers, then nothing":  {"\n", "", short, long, provider.FirstByteTimeout},
		"only keep-alives":       {"\n", ": wait\n\n", short, long, provider.FirstByteTimeout},
		"an event, then nothing": {"data: a\n\n", "", -1, short, provider.IdleTimeout},
		"keep-alives for ever":   {"data: a\n\n", ": wait\n\n", 10 * short, short, provider.IdleTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := connectInBubble(t, provider.Endpoint{FirstByteTimeout: c.firstByte, IdleTimeout: c.idle}, func(w http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					for text := c.opening; text != "" && send(w, text) == nil; text = c.repeated {
						select {
						case <-time.After(time.Millisecond):
						case <-r.Context().Done():
							return
						}
					}
					<-r.Context().Done()
				})
				_, err := post(t.Context(), client, nil)
				wantKind(t, err, c.want)
			})
		})
	}
}

func TestASlowStartAndASlowConsumerAreNotIdleness(t *testing.T) {
	const idle = 200 * time.Millisecond
	synctest.Test(t, func(t *testing.T) {
		consumed := make(chan bool, 2)
		client := connectInBubble(t, provider.Endpoint{IdleTimeout: idle}, func(w http.ResponseWriter, _ *http.Request) {
			_ = send(w, ": hello\n\n")
			time.Sleep(2 * idle)
			_ = send(w, "data: a\n\n")
			<-consumed
			_ = send(w, "data: b\n\n")
		})
		data, err := post(t.Context(), client, func() {
			time.Sleep(2 * idle)
			consumed <- true
		})
		if err != nil || !slices.Equal(data, []string{"a", "b"}) {
			t.Errorf("got %q, %v", data, err)
		}
	})
}

func TestEndlessBodiesAreRefused(t *testing.T) {
	for _, c := range []struct {
		status  int
		opening string
		want    provider.ErrorKind
	}{{200, "data: ", provider.TooLarge}, {200, "{", provider.TooLarge}, {500, "", provider.Overloaded}} {
		base := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			filler := strings.Repeat("x", 4096)
			for text := c.opening; send(w, text) == nil; {
				text = filler
			}
		})
		_, err := post(t.Context(), newClient(t, provider.Endpoint{BaseURL: base}), nil)
		wantKind(t, err, c.want)
	}
}

func TestAHugeRequestIsNotSent(t *testing.T) {
	base := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("it was sent") })
	body := slices.Repeat([][]byte{make([]byte, 1<<20)}, maxRequestBytes>>20+1)
	_, err := newClient(t, provider.Endpoint{BaseURL: base}).Post(t.Context(), body)
	wantKind(t, err, provider.TooLarge)
}
