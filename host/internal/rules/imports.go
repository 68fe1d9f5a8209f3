package rules

import (
	"strings"
	"unicode"
)

// findImports lists what follows each @ that starts a word of a Markdown text,
// outside code and comments. "\ " is a space, and a # ends the path.
func findImports(text string) (references []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	seen := map[string]bool{}
	for _, paragraph := range paragraphs(text) {
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(withoutSpans(paragraph), `\ `, "\x00"), unicode.IsSpace) {
			reference, found := strings.CutPrefix(strings.TrimLeft(word, "*_(>"), "@")
			reference, _, _ = strings.Cut(strings.ReplaceAll(reference, "\x00", " "), "#")
			if found && reference != "" && !seen[reference] {
				references, seen[reference] = append(references, reference), true
			}
		}
	}
	return references
}

// paragraphs splits a text at blank lines and list items, and drops code blocks and comment blocks.
func paragraphs(text string) (found []string) {
	var paragraph strings.Builder
	var fence string // that opened the block we are in
	var inComment, inList bool
	flush := func() {
		found = append(found, paragraph.String())
		paragraph.Reset()
	}
	for line := range strings.Lines(text) {
		indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		content := strings.TrimSpace(strings.TrimLeft(line, " \t>"))
		item, isItem := cutListMarker(content)
		switch {
		case fence != "":
			if strings.HasPrefix(content, fence) && strings.Trim(content, fence[:1]) == "" {
				fence = ""
			}
		case inComment || strings.HasPrefix(content, "<!--"):
			_, rest, closed := strings.Cut(line, "-->")
			inComment = !closed
			paragraph.WriteString(rest)
		case content == "":
			flush()
		case indented && !inList && paragraph.Len() == 0:
		default:
			inList = isItem || inList && (line[0] == ' ' || line[0] == '\t' || paragraph.Len() > 0)
			if fence = openingFence(item); fence != "" || isItem {
				flush()
			}
			if fence == "" {
				paragraph.WriteString(line)
			}
		}
	}
	flush()
	return found
}

func cutListMarker(content string) (item string, found bool) {
	marker, item, _ := strings.Cut(content, " ")
	sign := strings.TrimLeft(marker, "0123456789")
	if marker == "-" || marker == "*" || marker == "+" || sign != marker && (sign == "." || sign == ")") {
		return strings.TrimSpace(item), true
	}
	return content, false
}

func openingFence(content string) string {
	if !strings.HasPrefix(content, "```") && !strings.HasPrefix(content, "~~~") {
		return ""
	}
	info := strings.TrimLeft(content, content[:1])
	if content[0] == '`' && strings.Contains(info, "`") {
		return "" // a code span
	}
	return content[:len(content)-len(info)]
}

// withoutSpans puts a space in place of each code span and comment of a paragraph.
func withoutSpans(text string) string {
	var prose strings.Builder
	unclosed := map[string]bool{} // so that nothing is looked for in vain twice
	for at := 0; at < len(text); {
		opener, length := backticks(text[at:]), 0
		if strings.HasPrefix(text[at:], "<!--") {
			opener = "<!--"
		}
		if opener == "" {
			prose.WriteByte(text[at])
			at++
			continue
		}
		if !unclosed[opener] {
			length = spanLength(text[at:], opener)
		}
		if length == 0 {
			prose.WriteString(opener)
			at, unclosed[opener] = at+len(opener), true
		} else {
			prose.WriteByte(' ')
			at += length
		}
	}
	return prose.String()
}

// spanLength measures the span with which text starts. It is 0 if that never ends.
func spanLength(text, opener string) int {
	for at := len(opener); at < len(text); {
		run := backticks(text[at:])
		switch {
		case opener == "<!--" && strings.HasPrefix(text[at:], "-->"):
			return at + len("-->")
		case run == opener:
			return at + len(run)
		}
		at += max(len(run), 1)
	}
	return 0
}

func backticks(text string) string { return text[:len(text)-len(strings.TrimLeft(text, "`"))] }
