package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/rssrun/rssrun/programcache/internal/prebuild"
)

func writeNotice(upstream string) error {
	var notice prebuild.Notice
	hacl, err := os.ReadFile(filepath.Join(upstream, "Modules", "_hacl", "Hacl_Hash_SHA2.c"))
	err = errors.Join(err,
		notice.AddFiles("CPython 3.13, and the software that it incorporates", filepath.Join(upstream, "Doc", "license.rst")),
		notice.AddFiles("Expat, from CPython", filepath.Join(upstream, "Modules", "expat", "COPYING")),
		notice.AddFiles("zlib", filepath.Join(upstream, "zlib", "LICENSE")),
		notice.AddCLibrary(),
	)
	if err != nil {
		return err
	}
	licence, _, _ := bytes.Cut(hacl, []byte("*/"))
	notice.Add("HACL*, from CPython", bytes.TrimPrefix(licence, []byte("/*")))
	notice.Add("BLAKE2, from CPython", []byte("Written by Samuel Neves and Dmitry Chestnykh, and released to the public domain under CC0 1.0."))
	notice.Add("The Unicode Character Database, from CPython", []byte("Copyright Unicode, Inc. Used under the licence at https://www.unicode.org/license.txt."))
	notice.Add("rssrun's changes to CPython", []byte("Its source is unchanged. It is built for WASI with a start-up and a _socket module of our own, and without some modules."))
	return os.WriteFile("packed/interpreter.notice", notice.Bytes(), 0o644)
}
