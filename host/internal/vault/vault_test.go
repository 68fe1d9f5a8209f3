package vault_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/host/internal/vault"
)

func TestOnlyTheSameKeyFileOpensASecret(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	sealed := vault.New(file).Seal(map[string][]byte{"marker": []byte("hunter2")})
	if len(sealed) != 1 || bytes.Contains(sealed["marker"], []byte("hunter2")) {
		t.Fatalf("sealed as %q", sealed)
	}
	if got := vault.New(file).Open(sealed)["marker"]; string(got) != "hunter2" {
		t.Errorf("got %q", got)
	}
	if got := vault.New(file + "2").Open(sealed); len(got) != 0 {
		t.Errorf("another key opened %q", got)
	}
}
