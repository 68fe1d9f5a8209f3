package python

import (
	"context"
	"errors"
	"log"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/vm"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// machineCode is where a host would keep the compiled engine.
func machineCode() string {
	if cache := testcache.Dir(""); cache != "" {
		return filepath.Join(cache, "programs")
	}
	return ""
}

var (
	unpacked = sync.OnceValue(func() engine { return must(unpackEngine()) })
	compiled = sync.OnceValue(func() *vm.Module {
		return must(must(vm.NewEngine(machineCode())).Compile(context.Background(), unpacked().wasm))
	})
)

type tree map[string]string

func (files tree) fs() fstest.MapFS {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return folder
}

// run runs loop.py from its source, against a host that echoes, and returns its log.
func (files tree) run(t *testing.T, guest vm.Guest) (string, error) {
	t.Helper()
	if testing.Short() {
		t.Skip("the engine is slow to compile")
	}
	var printed strings.Builder
	if guest.Script == nil {
		guest.Script = unpacked().input(must(Gather(t.Context(), files.fs(), "loop.py")))
	}
	guest.Log, guest.Start, guest.Limits.MaxTime = &printed, time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), 5*time.Minute
	guest.Call = func(_ context.Context, request []byte) (vm.Reply, error) {
		return vm.Reply{Body: append([]byte("got "), request...)}, nil
	}
	err := compiled().Run(t.Context(), guest)
	return printed.String(), err
}

func (files tree) mustPrint(t *testing.T, want string) {
	t.Helper()
	if printed, err := files.run(t, vm.Guest{}); err != nil || printed != want {
		t.Errorf("printed %q, want %q; %v", printed, want, err)
	}
}

func TestTheStandardLibraryWorks(t *testing.T) {
	for source, want := range map[string]string{
		`import _rssrun; print(_rssrun.call(b"x"), end="")`:                                         "b'got x'",
		`import decimal; print(decimal.Decimal("0.1") * 3, end="")`:                                 "0.3",
		`import datetime; print(f"{datetime.datetime.now():%F %T %A}", end="")`:                     "2030-01-02 03:04:05 Wednesday",
		`import hashlib; print(hashlib.sha256(b"abc").hexdigest()[:8], end="")`:                     "ba7816bf",
		`import gzip; print(len(gzip.decompress(gzip.compress(bytes(300000)))), end="")`:            "300000",
		`import unicodedata; print(unicodedata.name("é"), "語".encode("shift_jis").hex(), end="")`:   "LATIN SMALL LETTER E WITH ACUTE 8cea",
		`import xml.etree.ElementTree as x; print(x.fromstring("<a>&lt;</a>").text, end="")`:        "<",
		`import logging; logging.warning("w")`:                                                      "WARNING:root:w\n",
		`import os, sys; print(open(os.devnull, "w").write("x"), sys.stdout.isatty(), end="")`:      "1 False",
		`import threading, time; threading.Event().wait(5); print(round(time.monotonic()), end="")`: "5",
		`import importlib.util as u, pydoc, urllib.request; print(u.find_spec("sqlite3"), end="")`:  "None",
		`import atexit, sys; atexit.register(print, "bye"); sys.exit()`:                             "bye\n",
	} {
		tree{"loop.py": source}.mustPrint(t, want)
	}
}

func TestAsyncioRunsOnTheGuestsClock(t *testing.T) {
	tree{"loop.py": `
import _rssrun, asyncio, time

async def after(seconds):
    await asyncio.sleep(seconds)
    print(seconds)

async def main():
    async with asyncio.TaskGroup() as group:
        group.create_task(after(3600))
        group.create_task(after(60))
    try:
        await asyncio.wait_for(after(99), 30)
    except TimeoutError:
        print(round(time.monotonic()), await asyncio.to_thread(len, "ab"))
    answer = asyncio.get_running_loop().create_future()
    _rssrun.on_idle = lambda: answer.set_result("idle") or True
    print(await answer)

asyncio.run(main())
`}.mustPrint(t, "60\n3600\n3630 2\nidle\n")
}

func TestRandomnessFollowsTheSeed(t *testing.T) {
	files := tree{"loop.py": "import random, secrets, uuid; print(random.random(), secrets.token_hex(), uuid.uuid4())"}
	draw := func(seed byte) []string { return strings.Fields(must(files.run(t, vm.Guest{Seed: [32]byte{seed}}))) }
	first, again, other := draw(1), draw(1), draw(2)
	for i := range 3 {
		if first[i] != again[i] || first[i] == other[i] {
			t.Errorf("one seed gave %s and %s, and another %s", first[i], again[i], other[i])
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for source, want := range map[string]string{
		"import a\na.f()":                                     "(most recent call last):\n  File \"loop.py\", line 2, in <module>\n    a.f()\n    ~~~^^\n  File \"a.py\", line 2, in f\n    1 / 0\n",
		"raise SystemExit('no')":                              "no\n",
		"import sqlite3":                                      "'sqlite3': this part of the standard library is not available",
		"from fast import core":                               "fast needs native code (core.cpython-312-x86_64-linux-gnu.so)",
		"import socket; socket.socket()":                      "a loop has no sockets",
		"import queue; queue.Queue().get()":                   "deadlock",
		"open('out.txt', 'w')":                                "It reaches the workspace through",
		"open('key.pem')":                                     "left out key.pem, because its name suggests a secret",
		"import json; json.loads('['*100000)":                 "RecursionError",
		"import asyncio; asyncio.run(asyncio.Event().wait())": "deadlock",
		"import sys; sys.setrecursionlimit(10**6)\ndef f(_): list(map(f, [1]))\nf(1)": "RecursionError",
	} {
		printed, err := tree{
			"loop.py": source, "a.py": "def f():\n    1 / 0", "key.pem": "k",
			"fast/__init__.py": "", "fast/core.cpython-312-x86_64-linux-gnu.so": "\x7fELF",
		}.run(t, vm.Guest{})
		if fault, ok := errors.AsType[*vm.Fault](err); !ok || fault.Message != "the guest exited with status 1" || !strings.Contains(printed, want) {
			t.Errorf("%q printed %q, want %q; %v", source, printed, want, err)
		}
	}
}

func TestAnUncaughtHostErrorKeepsItsCode(t *testing.T) {
	printed, _ := tree{"loop.py": `
import _rssrun, rssrun
_rssrun.call = lambda request: print(bytes(request).decode()) or b'{"ok":true}'
raise rssrun.HostError("not_found", "m")
`}.run(t, vm.Guest{})
	if !strings.Contains(printed, `File "loop.py", line 4`) || !strings.Contains(printed, `"code":"not_found"`) {
		t.Errorf("printed %q", printed)
	}
}

func TestMemoryThatWasFreedServesAnySize(t *testing.T) {
	printed, err := tree{"loop.py": `
def fill():
    kept = []
    while True:
        kept.append(bytes(400))
try:
    fill()
except MemoryError:
    print("full")
print(len(bytearray(12 << 20)) >> 20)
bytearray(1 << 30)
`}.run(t, vm.Guest{Limits: vm.Limits{MaxMemory: 96 << 20}})
	if fault, ok := errors.AsType[*vm.Fault](err); !ok || fault.Kind != vm.FaultMemory || !strings.HasPrefix(printed, "full\n12\n") {
		t.Errorf("printed %q; %v", printed, err)
	}
}

func TestBlocksKeepTheirContentsAsOthersComeAndGo(t *testing.T) {
	tree{"loop.py": `
import random
draw, blocks = random.Random(1), [bytearray() for _ in range(40)]
for _ in range(2000):
    i, size = draw.randrange(40), draw.randrange(1 << draw.randrange(1, 20))
    assert blocks[i].count(i) == len(blocks[i])
    del blocks[i][size:]
    blocks[i] += bytes([i]) * (size - len(blocks[i]))
print("intact")
`}.mustPrint(t, "intact\n")
}

func TestALoopReadsItsOwnFilesAndPackages(t *testing.T) {
	tree{
		"loop.py": `
import importlib.metadata, importlib.resources, pathlib, lib, secrets
here = pathlib.Path(__file__).parent
print([file.name for file in (here / "prompts").iterdir()], open("prompts/../prompts/a.md").read(), secrets.own)
print(importlib.resources.files(lib).joinpath("words.txt").read_text(), importlib.metadata.version("lib"), lib.speed)`,
		"prompts/a.md": "A", "secrets.py": "# coding: latin-1\nown = '\xe9'",
		"lib/__init__.py": "try:\n    from ._fast import speed\nexcept ImportError:\n    speed = 'slow'", "lib/_fast.abi3.so": "", "lib/words.txt": "W",
		"lib-1.2.dist-info/METADATA": "Name: lib\nVersion: 1.2\n",
		"lib-1.2.dist-info/RECORD":   "lib/__init__.py,,\nlib/_fast.abi3.so,,\nlib/words.txt,,\nlib-1.2.dist-info/METADATA,,\n",
	}.mustPrint(t, "['a.md'] A é\nW 1.2 slow\n")
}

func TestAnOptionalImportNeverMissesWhatIsInstalled(t *testing.T) {
	const loop = "import lib; print(lib.mode())"
	installed := tree{
		"lib.py":   "def mode():\n    try:\n        return __import__('ex' + 'tra').mode\n    except Exception:\n        return 'plain'",
		"extra.py": "mode = 'rich'", "lib-1.dist-info/RECORD": "lib.py,,", "extra-1.dist-info/RECORD": "extra.py,,",
	}
	for source, want := range map[string]string{
		loop:                    "Add `import extra` to the loop",
		"import extra\n" + loop: "rich\n",
		"import sys; sys.modules['extra'] = None\n" + loop: "plain\n",
	} {
		script := unpacked().input(must(Gather(t.Context(), tree{"loop.py": source}.fs(), "loop.py", installed.fs())))
		if printed, err := installed.run(t, vm.Guest{Script: script}); !strings.Contains(printed, want) {
			t.Errorf("%q printed %q, want %q; %v", source, printed, want, err)
		}
	}
	installed["loop.py"] = loop
	installed.mustPrint(t, "rich\n")
}

func TestLinkCompilesAheadAndSharesTheEngine(t *testing.T) {
	if testing.Short() {
		t.Skip("the engine is slow to compile")
	}
	caches := Caches{MachineCode: machineCode(), Bytecode: t.TempDir()}
	files := tree{"loop.py": "import a, os\nif False: import old\nprint(os.path.exists(a.__cached__))", "a.py": "", "old.py": "print 1"}
	code, script := vm.Split(must(Link(t.Context(), must(Gather(t.Context(), files.fs(), "loop.py")), caches)))
	if printed, err := files.run(t, vm.Guest{Script: script}); printed != "True\n" || vm.Digest(code) != vm.Digest(unpacked().wasm) {
		t.Errorf("printed %q, or the code is not the engine's; %v", printed, err)
	}

	files["a.py"] = "x = 1\ndef f(:"
	_, err := Link(t.Context(), must(Gather(t.Context(), files.fs(), "loop.py")), caches)
	if err == nil || !strings.Contains(err.Error(), "File \"a.py\", line 2\n    def f(:") {
		t.Errorf("a syntax error gave %v", err)
	}
}
