package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/zeebo/blake3"
	"golang.org/x/sync/errgroup"

	"github.com/rssrun/rssrun/programcache/internal/prebuild"
)

// unpackUpstream returns a folder with CPython's source, and zlib's in its folder zlib.
func unpackUpstream() (string, error) {
	cpython := prebuild.Release("https://www.python.org/ftp/python/3.13.5/Python-3.13.5.tar.xz",
		"93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640")
	zlib := prebuild.Crate("libz-sys", "1.1.22", "8b70e7a7df205e92a1a4cd9aaae7898dac0aa555503cc0a649494d0d60e7651d") // holds zlib 1.3.1
	return prebuild.Kept("cpython-"+digestOf(cpython.SHA256, zlib.SHA256), func(dir string) error {
		crate := filepath.Join(dir, "libz-sys")
		if err := errors.Join(cpython.Unpack(dir), zlib.Unpack(crate)); err != nil {
			return err
		}
		return os.Rename(filepath.Join(crate, "src", "zlib"), filepath.Join(dir, "zlib"))
	})
}

func digestOf(parts ...string) string {
	return fmt.Sprintf("%.16x", blake3.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// A unit is a set of upstream's C files that take the same flags.
type unit struct {
	dir    string
	names  string // without .c; "*" is all but those of except
	except string
	flags  string
}

const (
	core   = "-DPy_BUILD_CORE "
	module = "-DPy_BUILD_CORE_BUILTIN "
	mpdec  = "-IModules/_decimal/libmpdec -DCONFIG_32=1 -DANSI=1"
	hacl   = "-IModules/_hacl/include -D_BSD_SOURCE -D_DEFAULT_SOURCE"

	commonFlags = "-Os -g0 -DNDEBUG -std=c11 -w -Wno-int-conversion -fno-strict-overflow -fvisibility=hidden -fno-stack-protector " +
		"-IInclude -IInclude/internal -IInclude/internal/mimalloc -Izlib"
)

// units agrees with the table in modules.c.
func units() []unit {
	return []unit{
		{dir: "Python", names: "*", flags: core + `-DPLATFORM="wasi" -DABIFLAGS="" -DMULTIARCH="wasm32-wasi"`,
			except: "thread parking_lot bytecodes optimizer_bytecodes frozen frozenmain dynload_hpux dynload_shlib dynload_stub dynload_win emscripten_signal emscripten_trampoline"},
		{dir: "Python", names: "thread parking_lot", flags: core + "-Dpthread_cond_wait=wait_for_ever"},
		{dir: "Objects", names: "*", flags: core},
		{dir: "Parser", names: "*", flags: core},
		{dir: "Parser/lexer", names: "*", flags: core},
		{dir: "Parser/tokenizer", names: "*", flags: core},
		{dir: "Modules", names: "gcmodule getbuildinfo", flags: core + `-DDATE="rssrun" -DTIME=""`},
		{dir: "Modules", flags: module, names: `_abc _asynciomodule _bisectmodule _codecsmodule _collectionsmodule _contextvarsmodule _csv
			_datetimemodule _functoolsmodule _heapqmodule _json _localemodule _opcode _operator _pickle _queuemodule _randommodule _stat
			_statisticsmodule _struct _suggestions _sysconfig _threadmodule _tracemalloc _typingmodule _weakref arraymodule atexitmodule
			binascii cmathmodule errnomodule faulthandler itertoolsmodule mathmodule posixmodule selectmodule signalmodule symtablemodule
			timemodule unicodedata zlibmodule _sre/sre`},
		{dir: "Modules/_io", names: "*", except: "winconsoleio", flags: module + "-IModules/_io"},
		{dir: "Modules/_blake2", names: "*", flags: module},
		{dir: "Modules/cjkcodecs", names: "*", flags: module},
		{dir: "Modules", names: "md5module sha1module sha2module sha3module", flags: module + hacl},
		{dir: "Modules/_hacl", names: "*", flags: hacl},
		{dir: "Modules/_decimal", names: "*", flags: module + mpdec},
		{dir: "Modules/_decimal/libmpdec", names: "*", except: "bench bench_full mpsignal", flags: mpdec},
		{dir: "Modules", names: "pyexpat _elementtree expat/xmlparse expat/xmlrole expat/xmltok", flags: module + "-IModules/expat"},
		{dir: "zlib", names: "adler32 crc32 deflate inffast inflate inftrees trees zutil", flags: "-DDYNAMIC_CRC_TABLE"},
	}
}

func (u unit) files(upstream string) (files []string) {
	names := strings.Fields(u.names)
	if u.names == "*" {
		names, _ = filepath.Glob(filepath.Join(upstream, u.dir, "*.c"))
		for i, name := range names {
			names[i] = strings.TrimSuffix(filepath.Base(name), ".c")
		}
	}
	for _, name := range names {
		if !slices.Contains(strings.Fields(u.except), name) {
			files = append(files, u.dir+"/"+name+".c")
		}
	}
	return files
}

// compileEngine returns CPython linked with the glue, before any of it has run.
func compileEngine(upstream string) ([]byte, error) {
	glue, err := filepath.Abs(engineDir)
	if err != nil {
		return nil, err
	}
	objects, err := compileUpstream(upstream, glue)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "rssrun-python-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	output := filepath.Join(dir, "engine.wasm")
	sources, _ := filepath.Glob(filepath.Join(glue, "*.c"))
	// zig puts the stack first, so that an overflow traps.
	link := strings.Fields(commonFlags + " " + module + "-s -mexec-model=reactor -Wl,-z,stack-size=4194304")
	if err := prebuild.CC(upstream, slices.Concat(link, []string{"-I" + glue, "-o", output}, sources, objects)...); err != nil {
		return nil, err
	}
	return os.ReadFile(output)
}

// compileUpstream returns the paths of the objects, each of which is kept in the user's cache.
func compileUpstream(upstream, glue string) ([]string, error) {
	config, err := prebuild.SourceDigest([]string{filepath.Join(glue, "pyconfig.h")})
	if err != nil {
		return nil, err
	}
	dir, err := prebuild.Kept("cpython-objects-"+digestOf(upstream, config, prebuild.ZigVersion), func(string) error { return nil })
	if err != nil {
		return nil, err
	}
	var objects []string
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, u := range units() {
		for _, file := range u.files(upstream) {
			flags := strings.Fields(commonFlags + " " + u.flags + " -c " + file)
			object := filepath.Join(dir, digestOf(flags...)+".o")
			objects = append(objects, object)
			group.Go(func() error { return compileOnce(upstream, object, append(flags, "-I"+glue)) })
		}
	}
	return objects, group.Wait()
}

func compileOnce(upstream, object string, flags []string) error {
	if _, err := os.Stat(object); err == nil {
		return nil
	}
	draft := fmt.Sprintf("%s.%d.o", object, os.Getpid())
	if err := prebuild.CC(upstream, append(flags, "-o", draft)...); err != nil {
		return err
	}
	return os.Rename(draft, object)
}
