package main

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/programcache/internal/prebuild"
)

const libraryDir = "lib/python3.13"

// notInLibrary is CPython's own tests and tools, what needs native code or a
// system that a guest lacks, and the slow twins of modules that are built in.
const notInLibrary = `test __phello__ __hello__.py idlelib turtledemo turtle.py tkinter ensurepip venv pydoc_data antigravity.py
	curses dbm sqlite3 ctypes ssl.py bz2.py lzma.py pty.py tty.py cProfile.py
	_aix_support.py _android_support.py _apple_support.py _ios_support.py _osx_support.py asyncio/windows_events.py asyncio/windows_utils.py
	_pydecimal.py _pydatetime.py _pyio.py _py_abc.py`

// buildLibrary returns the image of the standard library, as bytecode.
func buildLibrary(m *machine, memory []byte, upstream string) ([]byte, error) {
	sources := map[string][]byte{}
	err := errors.Join(
		addSources(sources, filepath.Join(upstream, "Lib"), libraryDir, strings.Fields(notInLibrary)),
		addSources(sources, engineDir+"/lib", libraryDir, nil),
	)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(sources, func(name string, _ []byte) bool { // of the REPL, pydoc needs the pager
		file, inREPL := strings.CutPrefix(name, libraryDir+"/_pyrepl/")
		return inREPL && file != "__init__.py" && file != "pager.py"
	})
	// Compiling takes half a minute, and most changes of the glue do not bear on it.
	kept, err := prebuild.Kept("cpython-library-"+digestOf(upstream, string(quickImage(sources))), func(dir string) error {
		library, err := compileLibrary(m, memory, sources)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "image"), library, 0o644)
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(kept, "image"))
}

func compileLibrary(m *machine, memory []byte, sources map[string][]byte) ([]byte, error) {
	frozen := map[string][]byte{}
	for _, name := range []string{"_bootstrap", "_bootstrap_external"} {
		_, code, err := m.run(memory, quickImage(map[string][]byte{
			"freeze.py":   sources[libraryDir+"/importlib/"+name+".py"],
			"freeze.name": []byte("<frozen importlib." + name + ">"),
		}))
		if err != nil {
			return nil, err
		}
		frozen["frozen/"+name] = code[0]
	}
	tools := maps.Clone(frozen)
	if err := addRunner(tools); err != nil {
		return nil, err
	}
	library, err := m.compile(slices.Sorted(maps.Keys(sources)), memory, quickImage(sources), quickImage(tools))
	if err != nil {
		return nil, err
	}
	maps.Copy(library, frozen)
	return quickImage(library), nil
}
