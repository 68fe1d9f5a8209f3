package tool

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// A command is one program with its arguments, as far as they are known before it runs.
type command struct {
	words []string
	known int // how many of the first words a shell would not expand
}

// A script is what an action would start.
type script struct {
	commands []command
	source   string // the line, or the argv with spaces
	input    string
	// plain means that the commands are all that happens: the line sets no
	// variable, writes no file, defines nothing and substitutes no output.
	plain bool
	// unparsed means that the commands may be incomplete. A shell runs what comes before a syntax error.
	unparsed bool
}

func scriptOf(action *Action) *script {
	if action.Command == "" {
		s := &script{source: strings.Join(action.Argv, " "), input: action.Input, plain: true}
		if len(action.Argv) > 0 {
			s.commands = []command{{action.Argv, len(action.Argv)}}
		}
		return s
	}
	line := action.Command
	s := &script{source: line, input: action.Input}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil {
		s.unparsed = true
		return s
	}
	// The parser and a shell can disagree on where a line with a carriage return ends.
	s.unparsed = strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	s.plain = !s.unparsed
	for node := range syntax.Preorder(file) {
		s.plain = s.plain && isPlain(node)
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				s.commands = append(s.commands, commandOf(node.Args))
			}
		case *syntax.DeclClause:
			s.commands = append(s.commands, command{words: []string{node.Variant.Value, ""}, known: 1})
		case *syntax.Comment:
			if strings.HasSuffix(strings.TrimSpace(node.Text), `\`) { // and on whether this one goes on
				s.plain, s.unparsed = false, true
			}
		}
	}
	return s
}

// isPlain takes only what means the same to bash and to sh.
func isPlain(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.Comment, *syntax.Word, *syntax.Lit:
		return true
	case *syntax.CallExpr:
		return len(node.Args) > 0 && !commandOf(node.Args).namesVariable()
	case *syntax.SglQuoted:
		return !node.Dollar
	case *syntax.DblQuoted:
		return !node.Dollar
	case *syntax.ParamExp:
		return node.Short || node.Param != nil && int(node.End().Offset()-node.Pos().Offset()) == len("${}")+len(node.Param.Value)
	case *syntax.Redirect:
		if node.N != nil && node.N.Value != "1" && node.N.Value != "2" {
			return false
		}
		target := node.Word.Lit()
		return node.Op == syntax.DplOut && (target == "1" || target == "2") ||
			target == "/dev/null" && (node.Op == syntax.RdrOut || node.Op == syntax.AppOut || node.Op == syntax.RdrIn)
	default:
		return false
	}
}

// namesVariable finds the -v of bash's own printf and test, which can set a variable or run its subscript.
func (c command) namesVariable() bool {
	return slices.Contains([]string{"printf", "test", "["}, c.words[0]) &&
		(c.known < len(c.words) || slices.ContainsFunc(c.words, func(word string) bool { return strings.HasPrefix(word, "-v") }))
}

func commandOf(args []*syntax.Word) (c command) {
	for i, arg := range args {
		var word strings.Builder
		if unquote(&word, arg.Parts, false) && c.known == i {
			c.known++
		}
		c.words = append(c.words, word.String())
	}
	return c
}

// unquote writes the literal parts of a word, and reports whether they are all of it.
func unquote(word *strings.Builder, parts []syntax.WordPart, quoted bool) (literal bool) {
	literal = true
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(part.Value); i++ {
				c := part.Value[i]
				if c == '\\' && i+1 < len(part.Value) && (!quoted || strings.IndexByte("$`\"\\", part.Value[i+1]) >= 0) {
					i++
				} else if !quoted && strings.IndexByte("*?[{~", c) >= 0 && part.Value != "[" {
					literal = false
				}
				word.WriteByte(part.Value[i])
			}
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
			literal = literal && (!part.Dollar || !strings.Contains(part.Value, `\`))
		case *syntax.DblQuoted:
			literal = unquote(word, part.Parts, true) && literal
		default:
			literal = false
		}
	}
	return literal
}
