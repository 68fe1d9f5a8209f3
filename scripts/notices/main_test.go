package main

import (
	"os"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestEveryKindOfWorkHasItsNotice(t *testing.T) {
	t.Chdir("../..")
	if _, err := os.Stat(".git"); err != nil {
		need.Missing(t, "this is not a clone:", err)
	}
	text, err := notices("linux/amd64")
	if err != nil {
		t.Fatal(err)
	}
	for work, words := range map[string]string{
		"Go go1": "The Go Authors", "github.com/tetratelabs/wazero": "Apache License", "QuickJS-ng": "Fabrice Bellard",
		"musl": "Rich Felker", "whatwg-url": "Permission is hereby granted", "LiteLLM": "Berri AI",
	} {
		_, rest, _ := strings.Cut(text, "\n======== "+work)
		if licence, _, _ := strings.Cut(rest, "\n======== "); !strings.Contains(licence, words) {
			t.Errorf("the notice of %s lacks %q: %.200s", work, words, licence)
		}
	}
}
