package mcp

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-envparse"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/textfile"
)

var (
	// placeholder finds ${KIND:NAME:-DEFAULT}, where only the name is needed.
	placeholder    = lazyregexp.New(`\$\{(?:(env|input|config|command|workspaceFolder):)?(/|\w(?:[\w. -]*\w)?)(:-[^}]*)?\}`)
	notInVariables = lazyregexp.New(`\W`)
)

// An input is a value for which VS Code would prompt.
type input struct {
	ID       string
	Default  *scalar
	Password bool
}

// An expansion fills in variables, and keeps the first failure.
type expansion struct {
	literal   bool
	workspace string
	inputs    []input
	used      map[string]string // by names that say whether they are secret
	err       error
}

func (e *expansion) text(text string) string {
	if e.literal {
		return text
	}
	return placeholder().ReplaceAllStringFunc(text, func(found string) string {
		parts := placeholder().FindStringSubmatch(found)
		kind, name := parts[1], parts[2]
		if kind == "" && strings.ContainsAny(name, ". ") || kind == "" && name[0] >= '0' && name[0] <= '9' {
			return found // a shell's or a template's
		}
		value, missing := e.lookUp(kind, name)
		fallback, hasFallback := strings.CutPrefix(parts[3], ":-")
		if missing != "" && !hasFallback && e.err == nil {
			e.err = fmt.Errorf("it uses %s, which %s", found, missing)
		}
		if slices.ContainsFunc(e.inputs, func(in input) bool { return kind == "input" && in.ID == name && in.Password }) {
			name += " password"
		}
		e.used[name] = cmp.Or(value, fallback)
		return e.used[name]
	})
}

// lookUp returns a variable's value, or else why it has none.
func (e *expansion) lookUp(kind, name string) (value, missing string) {
	switch kind {
	case "input":
		variable := "MCP_INPUT_" + strings.ToUpper(notInVariables().ReplaceAllString(name, "_"))
		if value, set := os.LookupEnv(variable); set {
			return value, ""
		}
		for _, in := range e.inputs {
			if in.ID == name && in.Default != nil {
				return string(*in.Default), ""
			}
		}
		return "", "an editor would prompt for; set " + variable + " in the environment"
	case "config", "command", "workspaceFolder":
		return "", "only an editor can fill in; write the value, or ${VARIABLE}"
	}
	if value, set := os.LookupEnv(name); set {
		return value, ""
	}
	home, _ := os.UserHomeDir()
	builtIn := map[string]string{"userHome": home, "pathSeparator": string(filepath.Separator), "/": string(filepath.Separator)}
	if e.workspace != "" {
		builtIn["workspaceFolderBasename"] = filepath.Base(e.workspace)
		for name := range strings.FieldsSeq("workspaceFolder workspaceRoot workspacePath cwd CLAUDE_PROJECT_DIR") {
			builtIn[name] = e.workspace
		}
	}
	if kind == "" && builtIn[name] != "" {
		return builtIn[name], ""
	}
	return "", "is not set in the environment"
}

func (e *expansion) values(settings map[string]string) map[string]string {
	if settings == nil {
		return nil
	}
	filled := make(map[string]string, len(settings))
	for name, value := range settings {
		filled[name] = e.text(value)
	}
	return filled
}

// withEnvFile adds the variables of a file to env, whose own win. The file's values are taken as they are.
func withEnvFile(env map[string]string, path string) (map[string]string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return env, fmt.Errorf("its envFile, %s, is not a plain file", path)
	}
	text, err := textfile.Read(path, maxConfigBytes)
	if err != nil {
		return env, fmt.Errorf("its envFile: %w", err)
	}
	all, err := envparse.Parse(bytes.NewReader(text))
	if err != nil {
		return env, fmt.Errorf("its envFile, %s: %w", path, err)
	}
	maps.Copy(all, env)
	return all, nil
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
