// Generate writes each SDK's requests and replies, and their documentation, from
// package wire. It runs in that package's folder.
//
// Each file in templates writes one file of the repository. Its data is an [api],
// whose methods set the path, the names and the code for each kind of field.
package main

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed templates
var templates embed.FS

const (
	repository = "../../.."
	notice     = "Code generated from host/internal/wire. DO NOT EDIT."
	// In a Markdown file, only what lies between these lines is generated.
	sectionStart = "<!-- " + notice + " -->\n"
	sectionEnd   = "<!-- End of generated code. -->\n"
)

func main() {
	files, err := generate(".", repository)
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range files {
		if err := os.WriteFile(filepath.Join(repository, path), text, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the files for the description in dir, by their paths in root.
func generate(dir, root string) (map[string][]byte, error) {
	all, err := template.New("").Funcs(template.FuncMap{
		"contains": strings.Contains,
		"lower":    strings.ToLower,
		"replace":  strings.ReplaceAll,
		"singular": func(name string) string { return strings.TrimSuffix(name, "s") },
	}).ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, each := range all.Templates() {
		if !strings.HasSuffix(each.Name(), ".tmpl") {
			continue // a part that others use
		}
		description, err := load(dir) // afresh, as a template renames things
		if err != nil {
			return nil, err
		}
		var text bytes.Buffer
		if err := each.Execute(&text, description); err != nil {
			return nil, err
		}
		if files[description.path], err = finish(filepath.Join(root, description.path), strings.TrimSpace(text.String())+"\n"); err != nil {
			return nil, fmt.Errorf("%s: %w", each.Name(), err)
		}
	}
	return files, nil
}

// finish makes a template's text into the whole file at path.
func finish(path, text string) ([]byte, error) {
	code := []byte("// " + notice + "\n\n" + text)
	switch filepath.Ext(path) {
	case ".go":
		return format.Source(code)
	case ".py":
		return []byte("# " + notice + "\n\n" + text), nil
	case ".md":
		page, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		before, rest, _ := strings.Cut(string(page), sectionStart)
		_, after, found := strings.Cut(rest, sectionEnd)
		if !found {
			return nil, fmt.Errorf("%s has no section from %q to %q", path, sectionStart, sectionEnd)
		}
		return []byte(before + sectionStart + "\n" + text + "\n" + sectionEnd + after), nil
	}
	return code, nil
}
