// Package agentscripts holds guest code: the built-in loops, and an SDK and a
// template for each language. It embeds what `rssrun new` writes.
package agentscripts

import "embed"

// Files holds each LANGUAGE/template, the SDKs that lie outside their
// templates, and the scenario that every template passes.
//
// A folder with a go.mod cannot be embedded, so a template may add ".tmpl" to
// the name of any file.
//
//go:embed all:*/template scenario.toml
//go:embed go/rssrun/*.go python/rssrun/*.py
var Files embed.FS
