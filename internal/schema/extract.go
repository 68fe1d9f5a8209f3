package schema

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Extract finds the final JSON value in a model's answer: all of it, or in a
// fenced block, or amid prose. A model corrects itself as it goes, so earlier
// values are drafts: if the final one is broken or misses the schema, Extract says why.
func (s *Schema) Extract(ctx context.Context, answer string) (json.RawMessage, error) {
	answer = strings.TrimSpace(strings.TrimPrefix(answer, "\ufeff"))
	if !json.Valid([]byte(answer)) {
		answer = withoutReasoning(answer)
	}
	if !json.Valid([]byte(answer)) {
		final := s.finalValue(answer)
		if final.broken != nil {
			return nil, fmt.Errorf("the last value in the answer is not JSON: %w", final.broken)
		}
		if answer = final.text; answer == "" {
			return nil, errors.New("the answer holds no JSON")
		}
	}
	if err := s.Check(ctx, []byte(answer)); err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(answer))
	return compact.Bytes(), err
}

// withoutReasoning drops the think blocks that open an answer.
func withoutReasoning(answer string) string {
	for {
		if strings.HasPrefix(answer, "<think>") {
			_, answer, _ = strings.Cut(answer, "</think>")
		} else if strings.HasPrefix(answer, "<thinking>") {
			_, answer, _ = strings.Cut(answer, "</thinking>")
		} else if _, rest, closed := strings.Cut(answer, "\n</think>"); closed {
			answer = rest // the chat template opened the block
		} else {
			return answer
		}
		answer = strings.TrimSpace(answer)
	}
}

// finalValue returns the last value that is offered as the answer. One that is
// only mentioned counts when there is no other.
func (s *Schema) finalValue(answer string) candidate {
	wanted := map[string]bool{}
	for _, name := range []string{"object", "array", "string", "number", "integer", "boolean", "null"} {
		if namesType(s.compiled, name) {
			wanted[strings.Replace(name, "integer", "number", 1)] = true
		}
	}
	listsNumbers := !anyPart(s.compiled, func(part *jsonschema.Schema) bool {
		item := itemSchema(part, 0)
		return item != nil && !namesTypeOf(item, json.Number("1")) && anyPart(item, func(part *jsonschema.Schema) bool { return part.Types != nil })
	})
	var final candidate
	best := 0
	for found := range candidates(answer) {
		isWanted := wanted[found.jsonType()] || len(wanted) == 0 && (found.isBracketed() || found.fence != noFence)
		isWanted = isWanted && (listsNumbers || !found.isNumberList())
		var rank int
		switch {
		case found.isOffered(isWanted):
			rank = 3
		case found.broken != nil:
			continue
		case isWanted:
			rank = 2
		default:
			rank = 1
		}
		if rank >= best {
			final, best = found, rank
		}
	}
	return final
}

// isOffered tells an attempt at the answer from the brackets of prose and code: a
// citation, a check box, an index. isWanted says that its type is the schema's.
func (c candidate) isOffered(isWanted bool) bool {
	switch {
	case c.fence == jsonFence:
		return true
	case c.fence == codeFence:
		return c.alone && isWanted
	case !c.isBracketed():
		return isWanted
	case c.text[0] == '{' && strings.Trim(c.text, "{} ") != "", strings.Contains(c.text, `{"`):
		return true
	}
	isEmpty := strings.Trim(c.text, "[]{} ") == ""
	isCitation := c.isNumberList() && len(c.text) <= len("[999]") && !strings.Contains(c.text, ",")
	switch {
	case c.isIntroduced():
		return true
	case isWanted:
		return c.alone || !c.isIndex() && (c.broken != nil || !isEmpty && !isCitation)
	default:
		return c.alone && !isEmpty && !isCitation
	}
}

func (c candidate) isNumberList() bool {
	return c.text[0] == '[' && strings.Trim(c.text, "[]0123456789, ") == "" && strings.ContainsAny(c.text, "0123456789")
}

// isIndex reports whether the value follows a name, as in row["id"].
func (c candidate) isIndex() bool {
	last, _ := utf8.DecodeLastRuneInString(c.before)
	return last < utf8.RuneSelf && (unicode.IsLetter(last) || unicode.IsDigit(last))
}

// isIntroduced reports whether the word before the value announces an answer.
func (c candidate) isIntroduced() bool {
	before := strings.TrimRight(c.before, " :,*`\r\n")
	if gap := c.before[len(before):]; gap == "" || strings.Contains(gap, "\n") && !c.alone {
		return false // an index, or a footnote that starts a line
	}
	word := strings.ToLower(before[strings.LastIndexAny(before, " \n*")+1:])
	return slices.Contains(strings.Fields("answer result final output is be rather actually instead correction corrected = -> →"), word)
}
