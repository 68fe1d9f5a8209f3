package tool

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/rssrun/rssrun/internal/wordlist"
)

const (
	shells = "sh bash dash zsh ksh fish busybox cmd powershell pwsh"
	// wrappers run a command that is among their arguments.
	wrappers = "env exec xargs timeout time nice ionice nohup setsid stdbuf sudo doas flock watch command builtin eval trap alias source ."
)

// allowedBy reports whether each command starts with the exact words of one of the prefixes.
func (s *script) allowedBy(prefixes [][]string) bool {
	return s.plain && len(s.commands) > 0 && !slices.ContainsFunc(s.commands, func(c command) bool {
		return !slices.ContainsFunc(prefixes, func(prefix []string) bool {
			return c.known >= len(prefix) && slices.Equal(c.words[:len(prefix)], prefix)
		})
	})
}

// mayRun errs on the side of caution: it sees through a path to the program, a
// shell and the like, and an expansion that could give words from elsewhere in the line.
func (s *script) mayRun(prefix []string) bool {
	var expands, wraps, evaluates bool
	for _, c := range s.commands {
		matched := matchingWords(c.words[:c.known], prefix)
		if matched == len(prefix) || matchesPastGitOptions(c.words, prefix) {
			return true
		}
		expands = expands || matched == c.known && c.known < len(c.words)
		if inner := c.wrapped(); inner != nil {
			if spells(strings.Join(inner, " "), prefix) {
				return true
			}
			expands = expands || programName(c.words[0]) == "xargs"
			wraps, evaluates = true, evaluates || c.known < len(c.words) || c.readsScript()
		}
	}
	return expands && mentions(s.source+" "+s.input, prefix) || wraps && spells(s.input, prefix) ||
		(evaluates || s.unparsed) && spells(s.source+" "+s.input, prefix)
}

// wrapped returns the words in which c may hold another command, or nil.
func (c command) wrapped() []string {
	name := programName(c.words[0])
	switch {
	case name == "find":
		if i := slices.IndexFunc(c.words, func(word string) bool { return wordlist.Has("-exec -execdir -ok -okdir", word) }); i >= 0 {
			return c.words[i:]
		}
	case name == "command" && len(c.words) > 1 && strings.EqualFold(c.words[1], "-v"): // only looks it up
	case wordlist.Has(shells, name), wordlist.Has(wrappers, name):
		return c.words
	}
	return nil
}

// readsScript reports whether c may run what the rest of its line feeds it.
func (c command) readsScript() bool {
	last := c.words[len(c.words)-1]
	return wordlist.Has(shells, programName(last)) || wordlist.Has("/dev/stdin -", last) ||
		wordlist.Has(shells, programName(c.words[0])) && (strings.HasPrefix(last, "-") || slices.Contains(c.words, "-s"))
}

// matchingWords counts how many of the first words are those of prefix.
func matchingWords(words, prefix []string) (count int) {
	for count < min(len(words), len(prefix)) &&
		(words[count] == prefix[count] || count == 0 && programName(words[0]) == programName(prefix[0])) {
		count++
	}
	return count
}

// matchesPastGitOptions finds "git push" in "git -C dir push", as models often write it.
func matchesPastGitOptions(words, prefix []string) bool {
	if programName(prefix[0]) != "git" || programName(words[0]) != "git" {
		return false
	}
	rest := words[1:]
	for len(rest) > 1 && strings.HasPrefix(rest[0], "-") {
		if wordlist.Has("-C -c --git-dir --work-tree --namespace --config-env", rest[0]) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	return len(rest) >= len(prefix)-1 && slices.Equal(rest[:len(prefix)-1], prefix[1:])
}

// spells reports whether the words of prefix follow one another anywhere in text.
func spells(text string, prefix []string) bool {
	unquoted := strings.NewReplacer(`\`, "", `'`, "", `"`, "").Replace(text)
	for _, words := range [][]string{splitWords(text, ""), splitWords(unquoted, "=")} {
		for i := range words {
			if matchingWords(words[i:], prefix) == len(prefix) || matchesPastGitOptions(words[i:], prefix) {
				return true
			}
		}
	}
	return false
}

// mentions reports whether all the words of prefix are in text, in any order.
func mentions(text string, prefix []string) bool {
	words := slices.Concat(splitWords(text, ""), splitWords(text, "={},"), splitWords(text, "{}:-"))
	return slices.ContainsFunc(words, func(word string) bool { return programName(word) == programName(prefix[0]) }) &&
		!slices.ContainsFunc(prefix[1:], func(word string) bool { return !slices.Contains(words, word) })
}

func splitWords(text, moreSeparators string) []string {
	separators := ";&|()<>`'\"" + moreSeparators
	return strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(separators, c) })
}

func programName(argument string) string { return strings.TrimSuffix(filepath.Base(argument), ".exe") }
