package javascript

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rssrun/rssrun/agentscripts/js"
)

// No file is in esbuild's own namespace, so it never looks at the disk.
const (
	authors  = "loop"     // the files of the tree
	ours     = "rssrun"   // the SDK and the runtime; the engine hides their stack frames
	standIns = "stand-in" // code in place of a module, which is its own path
)

const (
	sdkFile     = "template/rssrun.ts"
	runtimeFile = "runtime/index.ts"
	modulesDir  = "runtime/modules/"
	maxProblems = 10
)

// Bundle returns the script for the loop that starts at start, a path in tree.
// It reads nothing but tree, from several goroutines, and runs none of it. Of what Stat
// returns, it heeds only whether a name is a folder. Callers keep its results, so [BundlerID] must cover its code.
//
// A script is an async function, which allows top-level await, and then its source map.
func Bundle(ctx context.Context, tree fs.FS, start string) ([]byte, error) {
	b := bundler{tree: tree, manifests: new(sync.Map), start: api.OnResolveResult{Namespace: authors, Path: start}}
	outputs, err := b.build(ctx, api.BuildOptions{
		Banner:         map[string]string{"js": `(async () => { "use strict";`},
		Footer:         map[string]string{"js": "})"},
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
	})
	if err != nil {
		return nil, err
	}
	return withSourceMap(outputs[".js"], outputs[".map"])
}

// bundleRuntime returns the code that sets up the globals.
func bundleRuntime(ctx context.Context) ([]byte, error) {
	outputs, err := bundler{start: api.OnResolveResult{Namespace: ours, Path: runtimeFile}}.build(ctx, api.BuildOptions{
		Banner:           map[string]string{"js": `(() => { "use strict";`},
		Footer:           map[string]string{"js": "})()"},
		MinifyWhitespace: true,
		MinifySyntax:     true,
	})
	return outputs[".js"], err
}

type bundler struct {
	tree      fs.FS
	manifests *sync.Map
	start     api.OnResolveResult
}

// build completes the options, and returns the output by its extension.
func (b bundler) build(ctx context.Context, options api.BuildOptions) (map[string][]byte, error) {
	options.Stdin = &api.StdinOptions{Contents: `import "start"`, Sourcefile: ours + ":start"}
	options.Outfile, options.Bundle, options.Format, options.Platform = "bundle.js", true, api.FormatESModule, api.PlatformNeutral
	// Newer syntax is rewritten, and so is what only a module may have.
	options.Target, options.Supported = api.ES2025, map[string]bool{"dynamic-import": false, "import-meta": false, "hashbang": false}
	options.TsconfigRaw, options.LegalComments = "{}", api.LegalCommentsInline
	options.Plugins = []api.Plugin{{Name: "tree", Setup: func(plugin api.PluginBuild) {
		plugin.OnResolve(api.OnResolveOptions{Filter: ".*"}, b.resolve)
		plugin.OnLoad(api.OnLoadOptions{Filter: ".*", Namespace: standIns}, loadStandIn)
		plugin.OnLoad(api.OnLoadOptions{Filter: ".*"}, b.load)
	}}}
	build, refusal := api.Context(options)
	if refusal != nil {
		return nil, refusal
	}
	defer build.Dispose()
	defer context.AfterFunc(ctx, build.Cancel)()
	result := build.Rebuild()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if len(result.Errors) > 0 {
		return nil, describe(result.Errors)
	}
	outputs := map[string][]byte{}
	for _, file := range result.OutputFiles {
		outputs[path.Ext(file.Path)] = file.Contents
	}
	return outputs, nil
}

func (b bundler) resolve(args api.OnResolveArgs) (api.OnResolveResult, error) {
	switch {
	case args.Namespace != authors && args.Namespace != ours:
		return b.start, nil
	case args.Path == "rssrun":
		return api.OnResolveResult{Namespace: ours, Path: sdkFile}, nil
	case args.Namespace == ours:
		return api.OnResolveResult{Namespace: ours, Path: path.Join(path.Dir(args.Importer), args.Path)}, nil
	}
	if file := ownModule(args); file != "" {
		return api.OnResolveResult{Namespace: ours, Path: file}, nil
	}
	file, err := resolver{b.tree, b.manifests, args.Kind == api.ResolveJSRequireCall}.resolveFrom(args.Importer, args.Path)
	if err == nil {
		return api.OnResolveResult{Namespace: authors, Path: file}, nil
	}
	if code := b.standIn(args, err); code != "" {
		return api.OnResolveResult{Namespace: standIns, Path: code}, nil
	}
	return api.OnResolveResult{}, fmt.Errorf("cannot import %q: %w", args.Path, err)
}

func (b bundler) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	from := b.tree
	if args.Namespace == ours {
		from = js.Files
	}
	loader := loaderFor(args.Path)
	if loader == api.LoaderNone {
		return api.OnLoadResult{}, fmt.Errorf("cannot import %s: it is not JavaScript, TypeScript, .json, .md or .txt", args.Path)
	}
	data, err := readText(from, args.Path)
	if err != nil {
		return api.OnLoadResult{}, err
	}
	if loader != api.LoaderText && loader != api.LoaderJSON && bytes.Contains(data, []byte("sourceMappingURL=")) {
		// esbuild would follow the last such comment to any file.
		data = append(data, "\n//# sourceMappingURL=data:,{}"...)
	}
	return api.OnLoadResult{Contents: new(string(data)), Loader: loader}, nil
}

func loaderFor(file string) api.Loader {
	switch strings.ToLower(path.Ext(file)) {
	case ".ts", ".mts", ".cts":
		return api.LoaderTS
	case ".js", ".mjs", ".cjs":
		return api.LoaderJS
	case ".json":
		return api.LoaderJSON
	case ".md", ".txt":
		return api.LoaderText
	}
	return api.LoaderNone
}

func readText(tree fs.FS, file string) ([]byte, error) {
	data, err := fs.ReadFile(tree, file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%s is not UTF-8: save it in that encoding", file)
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), err
}

// describe lists problems as FILE:LINE:COLUMN: TEXT.
func describe(problems []api.Message) error {
	plainNames := strings.NewReplacer(`"`+authors+":", `"`, ours+":"+sdkFile, "rssrun", ours+":"+modulesDir, "a loop's own ")
	var lines []string
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		line := problem.Text
		if at := problem.Location; at != nil && strings.HasPrefix(at.File, authors+":") {
			column := utf8.RuneCountInString(at.LineText[:min(at.Column, len(at.LineText))]) + 1
			line = fmt.Sprintf("%s:%d:%d: %s", at.File, at.Line, column, line)
		}
		lines = append(lines, plainNames.Replace(strings.TrimPrefix(line, authors+":")))
	}
	if more := len(problems) - maxProblems; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// withSourceMap returns the entries of the code and its map. Of the map's files, only the author's keep a name.
func withSourceMap(code, sourceMap []byte) ([]byte, error) {
	var mapping struct {
		Sources  []string
		Mappings string
	}
	if err := json.Unmarshal(sourceMap, &mapping); err != nil {
		return nil, fmt.Errorf("read the source map: %w", err)
	}
	files := make([]string, len(mapping.Sources))
	for i, source := range mapping.Sources {
		if file, ok := strings.CutPrefix(source, authors+":"); ok {
			files[i] = file
		}
	}
	list, err := json.Marshal(files)
	return slices.Concat(entry("bundle", code), entry("sources", list), entry("mappings", []byte(mapping.Mappings))), err
}
