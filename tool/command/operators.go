package command

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
	"github.com/rssrun/rssrun/tool"
)

// No shell reads an argv, so in ["rm", "a", "&&", "cat", "b"] all four are files
// for rm. Yet grep, cut and find take the same words on purpose. These lists tell the two apart.
const (
	// takesAnyText are programs whose arguments are text, an expression or a line for a shell.
	takesAnyText = "echo printf expr test [ tr tmux ssh watch parallel"
	// takesPattern are programs whose first operand is one.
	takesPattern = "grep egrep fgrep zgrep rg ag ack fd sed"
	// changesOperands are programs that would harm a file named by mistake.
	changesOperands = "rm rmdir unlink shred mv cp ln install rsync truncate touch mkdir tee chmod chown chgrp sed gzip bzip2 xz tar zip git"
	// runsOperands are programs whose first operand is the real one.
	runsOperands = "env timeout time nice nohup setsid stdbuf sudo xargs busybox"
)

// textOptions has the letters of each program's short options whose value may be any text.
var textOptions = map[string]string{
	"cut": "d", "paste": "d", "sort": "t", "join": "t",
	"awk": "F", "gawk": "F", "mawk": "F", "psql": "F",
	"column": "so", "seq": "so", "nl": "so",
	"grep": "e", "egrep": "e", "fgrep": "e", "zgrep": "e", "sed": "e",
	"rg": "egrtT", "git": "emSG", "xargs": "dIE",
}

var (
	longTextOption = lazyregexp.New(`^--?([a-z]+-)*(sep|separator|delim|delimiters?|regexp?|pattern|grep|glob|include|exclude|exclude-dir|type|` +
		`message|title|body|text|format|prefix|suffix|replace|op|operator|i?name|i?path|f?printf)$`)
	// redirection captures the file, if that is part of the same word.
	redirection = lazyregexp.New(`^(?:[0-2&]?>[>|&]?|<{1,3})\s*([\w./~$-]*)$`)
	// separator captures what comes before and after it in the same word.
	separator     = lazyregexp.New(`(?s)^(.*?)\s*(?:&&|\|\||\|&|[|;&\n])\s*(.*)$`)
	readsOwnWords = lazyregexp.New(`(?i)argv|\$\{?[@*#0-9]`)
)

// refuseOperators refuses an argv that was written for a shell. It is to run in dir.
func (r *Runner) refuseOperators(argv []string, dir string) error {
	if word, found := r.findOperator(argv, dir); found {
		return tool.Errorf(tool.InvalidArguments, "nothing was run: no shell reads argv, so %.80q would get %.80q and all after it as arguments. "+
			"Send a line for the shell as command instead, with quotes round whatever is meant as text", argv[0], word)
	}
	return nil
}

// operatorNote is for an argv that runs, yet may have been written for a shell.
// Without it, ["echo", "a", ">", "f"] would look like a write that worked.
func operatorNote(argv []string) string {
	if program := filepath.Base(argv[0]); !wordlist.Has("expr tr tmux ssh watch parallel", program) {
		for i := 2; i < len(argv)-1; i++ {
			if wordlist.Has("> >> 2> && || |", argv[i]) && !strings.HasPrefix(argv[i-1], "-") {
				return fmt.Sprintf("\n[No shell read argv, so %q was passed on as text. If it was meant for a shell, send a line as command.]", argv[i])
			}
		}
	}
	return ""
}

func (r *Runner) findOperator(argv []string, dir string) (string, bool) {
	program, operands := filepath.Base(argv[0]), 0
	for i := 1; i < len(argv) && !wordlist.Has(takesAnyText, program); i++ {
		word, previous := argv[i], argv[i-1]
		switch {
		case program == "find" && wordlist.Has("-exec -execdir -ok -okdir", word):
			inner := argv[i+1:]
			if end := slices.IndexFunc(inner, func(word string) bool { return word == ";" || word == "+" }); end >= 0 {
				inner = inner[:end]
			}
			if len(inner) > 0 && filepath.Base(inner[0]) != "find" {
				if word, found := r.findOperator(inner, dir); found {
					return word, true
				}
			}
			i += len(inner) + 1
		case wordlist.Has("-c -e", previous) && !wordlist.Has(changesOperands, program) && readsOwnWords().MatchString(word):
			return "", false // a script that asks for its arguments
		case takesText(program, previous), strings.HasPrefix(word, "-"):
		case operands == 0 && wordlist.Has(takesPattern, program):
			if !isNumber(word) { // as in -A 3
				operands++
			}
		case operands == 0 && wordlist.Has(changesOperands, program) && realpath.Exists(realpath.From(dir, word)): // a file with such a name
			operands++
		case r.isOperator(word, argv[i+1:], wordlist.Has(changesOperands, program), dir):
			return word, true
		case program == "git" && word == "grep" && (operands == 0 || argv[i-2] == "-C"):
			program, operands = word, 0
		case operands == 0 && wordlist.Has(runsOperands, program):
			if !strings.Contains(word, "=") && !isNumber(word) {
				program = filepath.Base(word)
			}
		default:
			operands++
		}
	}
	return "", false
}

func takesText(program, option string) bool {
	if !strings.HasPrefix(option, "-") {
		return false
	}
	isShort := len(option) <= 4 && !strings.HasPrefix(option, "--")
	return isShort && strings.Contains(textOptions[program], option[len(option)-1:]) || longTextOption().MatchString(option)
}

// isOperator reports whether a word and those after it read as shell syntax. Where a
// mistake would do harm, less evidence is enough.
func (r *Runner) isOperator(word string, rest []string, harmful bool, dir string) bool {
	if word == "#" { // the words of a comment would be files
		return harmful && len(rest) > 0 && !realpath.Exists(realpath.From(dir, word))
	}
	if !strings.ContainsAny(word, "<>|&;\n") {
		return false
	}
	if match := redirection().FindStringSubmatch(word); match != nil {
		switch file := match[1]; {
		case file == "/dev/null", file != "" && strings.Contains(word, ">&"):
			return true
		case file != "":
			return harmful && !realpath.Exists(realpath.From(dir, word))
		default:
			return len(rest) > 0 && (harmful || strings.ContainsAny(rest[0], "./") && !isNumber(rest[0]))
		}
	}
	match := separator().FindStringSubmatch(word)
	switch {
	case match == nil:
		return false
	case match[1] != "" || match[2] != "": // as in "a;" or "&& cat"
		next := append(strings.Fields(match[2]), rest[:min(len(rest), 1)]...)
		return harmful && len(rest) > 0 && !realpath.Exists(realpath.From(dir, word)) && r.startsCommand(next[0], dir)
	case len(rest) == 0:
		return word == "&"
	default:
		return harmful || r.startsCommand(rest[0], dir)
	}
}

func (r *Runner) startsCommand(text, dir string) bool {
	name, _, _ := strings.Cut(text, " ")
	isSetting := strings.Index(name, "=") > 0 && !strings.HasPrefix(name, "-")
	return name != "" && (isSetting || wordlist.Has(shellBuiltins, name) && name != "." || r.isProgram(name, dir) ||
		strings.HasPrefix(name, "./") && !realpath.Exists(realpath.From(dir, name))) // the first command is to build it
}

// isNumber also takes a duration, such as 5s.
func isNumber(word string) bool {
	return word != "" && word[0] >= '0' && word[0] <= '9' && strings.Trim(word, "0123456789.smh") == ""
}
