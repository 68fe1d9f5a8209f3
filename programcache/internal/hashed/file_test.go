package hashed

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/vm"
)

const empty = "\x00asm\x01\x00\x00\x00"

func save(t *testing.T, wasm []byte) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "module")
	if err := Of(wasm).Save(path, "key"); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnOpenModuleOutlivesItsFile(t *testing.T) {
	for script, wasm := range map[string][]byte{"": []byte(empty), "text": vm.AppendSection([]byte(empty), vm.ScriptSection, []byte("text"))} {
		path := save(t, wasm)
		m, err := Open(path, "key")
		if err != nil {
			t.Fatal(err)
		}
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		got, err := m.Wasm()
		if err != nil || !bytes.Equal(got, wasm) || string(m.Script) != script || m.Digest != vm.Digest(wasm) || m.CodeDigest != vm.Digest([]byte(empty)) {
			t.Errorf("got %q from %+v, and %v", got, m, err)
		}
	}
}

func TestDamageIsNoticedOnOpening(t *testing.T) {
	path := save(t, vm.AppendSection([]byte(empty), vm.ScriptSection, []byte("text")))
	if _, err := Open(path, "other"); err == nil {
		t.Error("it opened with another key")
	}
	sound, _ := os.ReadFile(path)
	for at := range sound {
		flipped := bytes.Clone(sound)
		flipped[at] ^= 0x40
		for _, content := range [][]byte{flipped, sound[:at]} {
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := Open(path, "key"); err == nil {
				t.Fatalf("it opened with damage at byte %d", at)
			}
		}
	}
}
