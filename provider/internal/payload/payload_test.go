package payload

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

func TestAHistoryIsEncodedOnceAndFollowsItsEdits(t *testing.T) {
	var messages []*provider.Message
	encodings := 0
	check := func(key string) {
		t.Helper()
		var want []string
		for _, message := range messages {
			want = append(want, key+message.Text())
		}
		got := bytes.Join(AppendMessages(nil, messages, key, func(m *provider.Message) []byte { encodings++; return []byte(key + m.Text()) }), nil)
		if string(got) != strings.Join(want, ",") {
			t.Fatalf("got %s, want %v", got, want)
		}
	}
	for i := range 100 {
		messages = append(messages, provider.NewText(provider.User, strconv.Itoa(i)))
		check("a")
	}
	if encodings != 100 {
		t.Errorf("100 messages took %d encodings", encodings)
	}
	messages[5] = provider.NewText(provider.User, "pruned")
	check("a")
	messages = slices.Delete(messages, 1, 4)
	check("a")
	check("b")
}
