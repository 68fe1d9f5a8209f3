package files_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

const (
	first, second = "first-8d1e7c", "second-4b9f2a"
	keyLine       = "q7Zx1Lm9Vb3Nc5Kd8Jf2Hg6Ts4Rw0Py7Ue1Ia9Oz3Xc5Vb8Nm2Lk6Jh4Gf0Ds7Aq"
	settings      = "db:\n  password: " + first + "\ncache:\n  password: " + second + "\nport: 1\n" +
		"-----BEGIN PRIVATE KEY-----\n" + keyLine + "\n" + keyLine + "\n-----END PRIVATE KEY-----\n"
)

// redacting gives the workspace a Redactor with a new key.
func (w *workspace) redacting() *workspace {
	w.Redactor = redact.New()
	w.tools = files.Tools(w.Options)
	return w
}

func (w *workspace) hides(content string) {
	w.Helper()
	for _, part := range []string{"8d1e7c", "4b9f2a", "first-", keyLine[:8], keyLine[56:]} {
		if strings.Contains(content, part) {
			w.Fatalf("%q shows in %q", part, content)
		}
	}
}

func TestNoViewOfAFileShowsASecret(t *testing.T) {
	for name, spell := range spellings() {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t).redacting()
			w.put("f", spell(settings))
			for line := 1; line <= 9; line++ {
				w.hides(w.ok("read_file", args{"path": "f", "offset": line, "limit": 1, "column": 1 + line*2}))
			}
			w.hides(w.ok("search_files", args{"pattern": "."}))
			w.says(w.ok("search_files", args{"pattern": "password: f|q7Z"}), "Nothing visible matches", "f:2, f:4, f:7")
			w.equal(w.ok("search_files", args{"pattern": "8d1e"}), w.ok("search_files", args{"pattern": "8d1f"}))
			w.says(w.ok("search_files", args{"pattern": "REDACTED"}), "f:2:", "f:8:")
			for _, guess := range []string{"  password: fir", "  password: zzz", "1e7c\ncache:"} {
				result := w.call("patch", edit(guess, "x"))
				w.fails(tool.NoMatch, result)
				w.hides(result.Content)
			}
			action, err := w.prepare("patch", edit("cache:", "queue:"))
			must(t, err)
			w.says(action.Diff, "+queue:", w.Redactor.InFile("f").Marker(first))
			w.hides(action.Diff)
			for size := range len(settings) {
				text, _, err := files.ReadText(w.Root, w.Redactor, "f", size)
				must(t, err)
				w.hides(text)
			}
		})
	}
}

func TestSecretsStayHiddenDeepInALargeFile(t *testing.T) {
	w := newWorkspace(t).redacting()
	w.put("f", strings.Repeat(settings, 3000))
	w.hides(w.ok("search_files", args{"pattern": "password", "offset": 1000, "limit": 400}))
	w.says(w.ok("search_files", args{"pattern": "8d1e7c"}), "Nothing visible")
	page := w.ok("read_file", args{"path": "f", "offset": 9000})
	w.says(page, "of 27000")
	w.hides(page)
}

func TestEditsAcrossMarkersKeepTheSecrets(t *testing.T) {
	for name, spell := range spellings() {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t).redacting()
			w.put("f", spell(settings))
			swap := strings.NewReplacer(first, second, second, first)
			want := swap.Replace(settings) + "NEW_KEY=written-by-the-model-1\n"
			w.ok("write_file", args{"path": "f", "content": w.Redactor.InFile("f").String(swap.Replace(settings)) + want[len(settings):]})
			w.holds("f", spell(want))

			marker := w.Redactor.InFile("f").Marker(first)
			w.ok("patch", edit("password: "+marker+"\nport", "db_password: '"+marker+"'\nhost"))
			w.ok("patch", edit("written-by-the-model-1", "written-by-the-model-2"))
			w.ok("patch", args{"path": "f", "old_string": "1", "new_string": "5", "replace_all": true})
			w.holds("f", spell(strings.NewReplacer("password: "+first+"\nport: 1", "db_password: '"+first+"'\nhost: 5", "model-1", "model-2").Replace(want)))
		})
	}
}

func TestAMarkerIsNeverWrittenForASecret(t *testing.T) {
	w := newWorkspace(t).redacting()
	w.put("f", settings)
	shown, marker := w.Redactor.InFile("f").String(settings), w.Redactor.InFile("f").Marker(first)
	w.refused(tool.InvalidArguments, "write_file", args{"path": "copy", "content": shown}, marker)
	w.refused(tool.InvalidArguments, "write_file", args{"path": "f", "content": shown + marker}, "no longer known")
	w.refused(tool.InvalidArguments, "patch", edit("db:\n  password", "db:\n  colour"), "no longer known")
	w.refused(tool.InvalidArguments, "patch", edit("-----BEGIN PRIVATE KEY-----\n", "x "), "no longer known")
	w.refused(tool.InvalidArguments, "write_file", args{"path": "f", "content": `"\u005b` + marker[1:] + `"`}, "escaped")
	w.redacting().refused(tool.InvalidArguments, "write_file", args{"path": "f", "content": shown}, "read this file again")
	w.holds("f", settings)

	w.put("log", marker+"\n")
	w.ok("write_file", args{"path": "log", "content": marker + " [REDACTED]\n"})
	w.holds("log", marker+" [REDACTED]\n")
}

func TestAFileThatACommandPrintedCanBeEdited(t *testing.T) {
	w := newWorkspace(t).redacting()
	w.put("f", settings)
	marker := w.Redactor.InCommands().Marker(first)
	w.ok("patch", edit(marker+"\ncache", marker+"\nqueue"))
	w.holds("f", strings.Replace(settings, "cache", "queue", 1))
}

func TestAGuessInAnotherFileConfirmsNothing(t *testing.T) {
	w := newWorkspace(t).redacting()
	w.put("guess", settings)
	marker := w.Redactor.InFile("f").Marker(first)
	if page := w.ok("read_file", args{"path": "guess"}); strings.Contains(page, marker) {
		t.Errorf("got %q", page)
	}
	w.fails(tool.InvalidArguments, w.call("patch", args{"path": "guess", "old_string": marker, "new_string": "x"}))
}

func TestActionsNameTheirResolvedPath(t *testing.T) {
	w := newWorkspace(t)
	w.put("d/f", "a")
	for name, arguments := range map[string]args{
		"read_file": {}, "search_files": {"pattern": "a"}, "write_file": {"content": "a"}, "patch": {"old_string": "a", "new_string": "b"},
	} {
		arguments["path"] = w.abs("d") + "/./f"
		action, err := w.prepare(name, arguments)
		must(t, err)
		w.equal(action.Path, "d/f")
	}
}

func TestHintsNameNothingThatTheGuardDenies(t *testing.T) {
	w := newWorkspace(t)
	w.put("d/vault.txt", "gold")
	w.put("d/open.txt", "tin")
	w.Root.Guard = func(path string, _ fsconfine.Access) error {
		if path == "d/vault.txt" {
			return tool.Errorf(tool.PathDenied, "denied")
		}
		return nil
	}
	for _, result := range []tool.Result{
		w.call("read_file", args{"path": "d"}), w.call("read_file", args{"path": "d/vaul.txt"}),
		w.call("search_files", args{"pattern": "."}), w.call("search_files", args{"pattern": "*", "target": "files"}),
		w.call("patch", args{"path": "d/vault.txt", "old_string": "golf", "new_string": ""}),
		w.call("write_file", args{"path": "d/\u200bvault.md", "content": ""}),
	} {
		if strings.Contains(result.Content, "vault.txt") || strings.Contains(result.Content, "gold") {
			t.Errorf("got %q", result.Content)
		}
	}
}

func TestWhatARuleAsksAboutShowsOnlyToACallThatNamesIt(t *testing.T) {
	w := newWorkspace(t)
	rules := []tool.Rule{
		{Verdict: tool.Ask, Path: ".env"}, {Verdict: tool.Ask, Tool: "read_file", Path: "vault/"}, {Verdict: tool.Ask, Tool: "patch", Path: "open"},
	}
	w.Policy = func() tool.Policy { return tool.Policy{Rules: rules} }
	w.tools = files.Tools(w.Options)
	w.put("d/.env", "metal: gold")
	w.put("vault/gold.txt", "metal: gold")
	w.put("open", "metal: tin")
	w.says(w.ok("search_files", args{"pattern": "metal"}), "open:1:", "2 paths", "d/.env, vault")
	for _, result := range []tool.Result{
		w.call("search_files", args{"pattern": "metal"}), w.call("search_files", args{"pattern": "metal", "path": "d"}),
		w.call("search_files", args{"pattern": "*", "target": "files"}),
		w.call("read_file", args{"path": "."}), w.call("read_file", args{"path": "vault/golf.txt"}),
		w.call("patch", args{"path": "d/.env", "old_string": "metal: golf", "new_string": ""}),
	} {
		if strings.Contains(result.Content, "gold") {
			t.Errorf("got %q", result.Content)
		}
	}
	for _, path := range []string{"d/.env", "vault"} {
		w.says(w.ok("search_files", args{"pattern": "metal", "path": path}), ":1:metal: gold")
	}
}

func TestManyChangesKeepTheEndingsOfOtherLines(t *testing.T) {
	for _, distinct := range []bool{true, false} {
		w, source := newWorkspace(t), rand.New(rand.NewPCG(1, 2))
		var before, after, want strings.Builder
		for i := range 3000 {
			line, ending := "same", []string{"\n", "\r\n"}[source.IntN(2)]
			if distinct && i%5 != 0 || i%3 == 0 {
				line = fmt.Sprint("line ", i)
			}
			before.WriteString(line + ending)
			if distinct && i%30 == 3 {
				continue
			}
			if i%3 == 0 {
				line += " changed"
			}
			after.WriteString(line + "\n")
			want.WriteString(line + ending)
		}
		w.put("f", before.String())
		w.ok("write_file", args{"path": "f", "content": after.String()})
		w.holds("f", want.String())
	}
}

func TestRedactedSearchFindsAMatchAnywhereInALargeFile(t *testing.T) {
	const chunk = 128 << 10
	w := newWorkspace(t).redacting()
	for _, before := range []int{0, chunk - 40, chunk - 6, chunk - 1, chunk, 2*chunk - 35, 3 * chunk} {
		w.put("f", strings.Repeat("\n", before)+"Needle\n"+strings.Repeat("\n", chunk)+settings)
		w.says(w.ok("search_files", args{"pattern": "(?i)needle"}), fmt.Sprintf("f:%d:Needle", before+1))
	}
	w.says(w.ok("search_files", args{"pattern": first}), "Nothing visible")
	w.says(w.ok("search_files", args{"pattern": "REDACTED"}), w.Redactor.InFile("f").Marker(first))
}
