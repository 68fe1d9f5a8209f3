//go:build unix

package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/internal/testing/need"
)

var roomy = Limits{Bytes: 8 << 20, Entries: 1000}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tarOf takes entries such as "folder/", "file=content", "link->target" and "hard=>target".
func tarOf(entries ...string) []byte {
	var packed bytes.Buffer
	to := tar.NewWriter(&packed)
	for _, entry := range entries {
		header, content := &tar.Header{Name: entry, Mode: 0o755, Typeflag: tar.TypeDir}, ""
		if name, target, ok := strings.Cut(entry, "->"); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeSymlink
		} else if name, target, ok := strings.Cut(entry, "=>"); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeLink
		} else if header.Name, content, ok = strings.Cut(entry, "="); ok {
			header.Typeflag, header.Size = tar.TypeReg, int64(len(content))
		} else if entry == "device" {
			header.Typeflag = tar.TypeChar
		}
		must(0, to.WriteHeader(header))
		must(io.WriteString(to, content))
	}
	must(0, to.Close())
	return packed.Bytes()
}

func gzipped(data []byte) []byte {
	var zipped bytes.Buffer
	to := gzip.NewWriter(&zipped)
	must(to.Write(data))
	must(0, to.Close())
	return zipped.Bytes()
}

// unpack also checks that the folder's neighbour is untouched.
func unpack(t *testing.T, body []byte, limits Limits) (string, error) {
	t.Helper()
	parent := t.TempDir()
	t.Cleanup(func() { _ = grants.RemoveTree(parent) })
	dir := filepath.Join(parent, "in")
	must(0, errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(parent, "beside"), []byte("theirs"), 0o600)))
	_, err := Unpack(bytes.NewReader(body), dir, limits)
	if len(must(os.ReadDir(parent))) != 2 || string(must(os.ReadFile(filepath.Join(parent, "beside")))) != "theirs" {
		t.Error("the archive wrote outside its folder")
	}
	return dir, err
}

func pack(dir string) []byte {
	var packed bytes.Buffer
	root, to := must(os.OpenRoot(dir)), tar.NewWriter(&packed)
	must(0, errors.Join(Pack(to, root, nil), to.Close(), root.Close()))
	return packed.Bytes()
}

func describe(dir string) (lines []string) {
	must(0, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if target, notLink := os.Readlink(path); notLink == nil {
			lines = append(lines, path[len(dir):]+" -> "+target)
		} else if path != dir {
			content, _ := os.ReadFile(path)
			lines = append(lines, fmt.Sprintf("%s %v %d %d %.20q", path[len(dir):], info.Mode(), info.ModTime().Unix(), len(content), content))
		}
		return err
	}))
	return lines
}

func sh(t *testing.T, dir, script string) []byte {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Stderr = dir, t.Output()
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "EMAIL=a@example.com", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a"}
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return output
}

func TestWhatRealToolsPackComesBackAsItWas(t *testing.T) {
	need.Program(t, "tar")
	source := t.TempDir()
	t.Cleanup(func() { _ = grants.RemoveTree(source) })
	sh(t, source, `long=$(printf 'é%080d' 0); mkdir -p empty shut "$long/$long" bin
		echo one >"$long/$long/file"; echo two >shut/kept; echo run >bin/tool; ln bin/tool hard; printf 1 | dd of=sparse bs=1 seek=2000000 2>/dev/null
		ln -s ../shut/kept bin/link; ln -s missing dangling; ln -s /usr/bin/env bin/python3; ln -s python3 bin/python
		chmod 755 bin/tool; chmod 400 shut/kept; chmod 555 shut; touch -t 200102030405 empty shut shut/kept`)
	want := describe(source)
	commands := []string{"tar -cf - .", "tar -czf - *", "tar --format=pax -cf - . ./hard", "find . -depth | tar --no-recursion -cf - -T -"}
	if bytes.Contains(sh(t, source, "tar --version"), []byte("GNU")) {
		commands = append(commands, "tar --sparse --label=mine -cf - .")
	}
	if _, err := exec.LookPath("bsdtar"); err == nil {
		commands = append(commands, "bsdtar -czf - .")
	}
	for _, command := range commands {
		dir, err := unpack(t, sh(t, source, command), roomy)
		again, againErr := unpack(t, pack(dir), roomy)
		if err != nil || againErr != nil || !slices.Equal(describe(dir), want) || !slices.Equal(describe(again), want) {
			t.Errorf("%s: %v, %v: got %q, want %q", command, err, againErr, describe(again), want)
		}
	}
}

func TestARepositoryComesBackClean(t *testing.T) {
	need.Program(t, "git")
	source := t.TempDir()
	sh(t, source, `git init -q -b main lib; git -C lib commit -q --allow-empty -m one; git init -q -b main app; cd app
		git config maintenance.auto false; git config core.hooksPath .husky/_; git config include.path ../.gitconfig
		echo run >tool; chmod +x tool; ln -s tool link; git -c protocol.file.allow=always submodule -q add ../lib vendor/lib; git add .; git commit -qm one`)
	source = filepath.Join(source, "app")
	dir, err := unpack(t, pack(source), roomy)
	if status := sh(t, dir, "git status --porcelain; git -C vendor/lib log --format=%s"); err != nil || string(status) != "one\n" {
		t.Errorf("%v: %s", err, status)
	}
	dir, err = unpack(t, sh(t, source, "git archive --format=tar.gz HEAD"), roomy)
	if names := sh(t, dir, "ls -A; test -x link"); err != nil || string(names) != ".gitmodules\nlink\ntool\nvendor\n" {
		t.Errorf("%v: %s", err, names)
	}
}

func TestAnEnvironmentComesWithoutTheSendersPython(t *testing.T) {
	dir := t.TempDir()
	body := tarOf(".venv/bin/python->/missing/bin/python3", ".venv/bin/pip=", ".venv/lib64->lib", ".venv/pyvenv.cfg=", "tool->/etc/alternatives/missing")
	leftOut, err := Unpack(bytes.NewReader(body), dir, roomy)
	if names := sh(t, dir, "ls .venv/bin"); err != nil || string(names) != "pip\n" || !slices.Equal(leftOut, []string{".venv/bin/python"}) {
		t.Errorf("%v: kept %q, and left out %q", err, names, leftOut)
	}
}

func TestOddButSoundArchivesAreTaken(t *testing.T) {
	const attributes = "=\x00\x05\x16\x07 Mac OS X"
	plain := tarOf("a=1")
	for want, body := range map[string][]byte{
		"":                 nil,
		"a\n":              append(gzipped(plain), make([]byte, 3)...),
		"a\nb\n":           slices.Concat(gzipped(plain[:1024]), gzipped(tarOf("b=2", "a=3"))),
		"._b\n._c\na\nb\n": tarOf("./._."+attributes, "./", "./._a"+attributes, "./a=1", "._b=text", "b=2", "._c"+attributes),
	} {
		dir, err := unpack(t, body, roomy)
		if names := sh(t, dir, "ls -A"); err != nil || string(names) != want {
			t.Errorf("%v: got %q, want %q", err, names, want)
		}
	}
}

func TestAnUnsoundArchiveIsRefusedWithItsReason(t *testing.T) {
	whole := tarOf("a=1", "b=2")
	altered := gzipped(whole)
	altered[len(altered)-6]++
	config := func(text string) []byte { return tarOf(".git/config=" + text) }
	for reason, bodies := range map[string][][]byte{
		"absolute or has ..": {tarOf("../beside=x"), tarOf("/missing/a=x"), tarOf("a/../b=x")},
		"as a folder":        {tarOf("up->..", "up/beside=x"), tarOf("a=1", "a/b=2"), tarOf("a/", "a=1"), tarOf(".=1")},
		"hard link":          {tarOf("a=>../beside"), tarOf("up->..", "a=>up/beside"), tarOf("a=>b", "b=1")},
		"is a link to":       {tarOf("a->../beside"), tarOf("a->/missing"), tarOf("a->.", "b->a/../beside"), tarOf("a->/usr/../missing"), tarOf("d/a->../x", "a=>d/a")},
		"device":             {tarOf("device")},
		"folders deep":       {tarOf(strings.Repeat("a/", maxDepth) + "b=1")},
		"cannot hold":        {tarOf(strings.Repeat("a", 300) + "=1")},
		"damaged":            {whole[:1024], whole[:1536], whole[:1100], gzipped(whole)[:60], altered},
		"not a tar":          {[]byte("{}"), bytes.Repeat([]byte("text"), 500)},
		"a zip file":         {[]byte("PK\x03\x04")},
		"send one archive":   {slices.Concat(whole, whole)},
		"more than 8.0 KiB":  {tarOf("a="+strings.Repeat("x", 5000), "b=>a")},
		"more than 10 files": {tarOf(strings.Repeat("a/", 10) + "b=1"), tarOf(slices.Repeat([]string{"a="}, 11)...)},
		"padding":            {gzipped(make([]byte, 2<<20))},
		"sends git to": {
			tarOf(".git=gitdir: ../beside\n"), tarOf("sub/.git=gitdir: /missing"), tarOf(".git->/usr"), tarOf(".git/commondir=../.."),
			tarOf(".git/objects/info/alternates=/missing\n"), tarOf(".git/modules/a/b/HEAD=", ".git/modules/a/b/config=[core]worktree=/missing"),
			config("[core]hooksPath=../beside"), config("[core]hookspath=~/hooks"), config("[includeIf \"x\"]path=../../beside"),
			tarOf(".git/config=[include]path=../more", "more=[core]\nhooksPath = /missing"),
		},
	} {
		for i, body := range bodies {
			_, err := unpack(t, body, Limits{Bytes: 8 << 10, Entries: 10})
			if fault, ok := errors.AsType[*Error](err); !ok || !strings.Contains(fault.Message, reason) {
				t.Errorf("%s %d: got %v", reason, i, err)
			}
		}
	}
}

func TestPackingFollowsNoLinkWhileTheTreeChanges(t *testing.T) {
	outside, dir := t.TempDir(), t.TempDir()
	must(0, os.WriteFile(filepath.Join(outside, "file"), []byte("not for the archive"), 0o600))
	at := func(name string) string { return filepath.Join(dir, name) }
	must(0, errors.Join(os.Mkdir(at("folder"), 0o700), os.WriteFile(at("file"), []byte("ours"), 0o600), syscall.Mkfifo(at("pipe"), 0o600),
		os.Symlink(outside, at("to-folder")), os.Symlink(filepath.Join(outside, "file"), at("to-file"))))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 200 {
			for _, name := range []string{"folder", "to-folder", "file", "to-file", "pipe"} {
				must(0, errors.Join(os.Rename(at(name), at("changing")), os.Rename(at("changing"), at(name))))
			}
		}
	}()
	for changing := true; changing; {
		select {
		case <-done:
			changing = false
		case <-time.After(time.Microsecond):
		}
		if bytes.Contains(pack(dir), []byte("not for the archive")) {
			t.Error("a link was followed")
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf("d/", "d/a=1", "b->d/a", "c=>d/a", ".git/config=[include]path=a"))
	f.Fuzz(func(t *testing.T, body []byte) {
		if _, err := unpack(t, body, roomy); err != nil && !errors.As(err, new(*Error)) {
			t.Errorf("the archive is not blamed for %v", err)
		}
	})
}
