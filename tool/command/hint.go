package command

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
)

// hint names the setting that would have helped a process that has ended, if its
// output shows that the sandbox stood in its way.
func (c *confined) hint(p *process, output string) string {
	command := p.summary
	if hint := cmp.Or(c.GitHint(output), c.GitFileHint(command, output)); hint != "" && (p.ending.code != 0 || runsMoreThanViewers(command)) {
		return hint
	}
	if p.ending.code == 0 && p.ending.signal == "" {
		switch {
		case !runsMoreThanViewers(command): // it may only be showing a log
			return c.FileHint(linesNaming(output, command), p.dir)
		case !hidesFailure().MatchString(command):
			return cmp.Or(c.FileHint(output, p.dir), c.OmissionHint(command))
		}
	}
	hint := cmp.Or(c.FileHint(output, p.dir), c.SettingsHint(command, output), c.NetworkHint(output), c.variableHint(output),
		c.ProcessHint(fmt.Sprint(output, p.ending.err, p.ending.undone)), c.OmissionHint(command))
	if hint == "" && (p.killed.Load() || p.expired.Load() || p.ending.code == timeoutStatus) {
		return c.TimeoutHint(command)
	}
	return hint
}

// timeoutStatus is how timeout(1) says that it ended a command.
const timeoutStatus = 124

var (
	hidesFailure = lazyregexp.New(`[|;\n]`)
	commandBreak = lazyregexp.New(`[|;\n]|&&`)
	viewer       = lazyregexp.New(`^[\s'"(]*((ba)?sh -l?c [\s'"$]*)?((cat|head|tail|grep|rg|sed|awk|echo|printf|sort|uniq|wc|cut|jq|cd|true|git (log|show|diff|grep|blame))\b|$)`)
)

// runsMoreThanViewers reports whether a command line's output can be a complaint of its own, not only text that it shows.
func runsMoreThanViewers(command string) bool {
	return slices.ContainsFunc(commandBreak().Split(command, -1), func(part string) bool { return !viewer().MatchString(part) || strings.Contains(part, "sed -i") })
}

// linesNaming keeps the lines of output that have a path of the command's own in them.
func linesNaming(output, command string) string {
	var paths []string
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" '\"\\;<>|&()=~", r) }) {
		if len(word) > 1 && strings.Contains(word, "/") && len(paths) < 32 {
			paths = append(paths, word)
		}
	}
	var kept strings.Builder
	for line := range strings.Lines(output) {
		// A line that starts with the path is a match from a search.
		if slices.ContainsFunc(paths, func(path string) bool { return strings.Index(line, path) > 0 }) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

var (
	unsetComplaint = lazyregexp.New(`(?i)not set|unset|unbound|keyerror|missing|required|undefined|not defined|be set|environment variable`)
	variableName   = lazyregexp.New(`\b[A-Z][A-Z0-9_]{2,}\b`)
)

func (c *confined) variableHint(output string) string {
	for line := range strings.Lines(output) {
		for _, name := range variableName().FindAllString(line, -1) {
			// The host's own keys are never worth passing to a command.
			value := os.Getenv(name)
			if value != "" && c.env.index(name) < 0 && c.redactor.Known(value) == value && unsetComplaint().MatchString(line) {
				return fmt.Sprintf("%s is kept from commands; the user can pass it with %s %[1]s", name, c.names.Of("Env"))
			}
		}
	}
	return ""
}
