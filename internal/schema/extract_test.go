package schema

import (
	"encoding/json"
	"strings"
	"testing"
)

var answers = map[string]string{
	` {"n": 1} `: `{"n":1}`,
	"Here:\n```json\r\n{\"n\": 2}\r\n```\nOK":  `{"n":2}`,
	`See [1] and {braces}: {"n": 3}. Done [2]`: `{"n":3}`,
	`First {"n": 4}, or rather {"n": 5}.`:      `{"n":5}`,
	"```\n{\"n\": 6, \"s\": \"```\"}\n```":     "{\"n\":6,\"s\":\"```\"}",
	`{"outer": {"n": 7}}`:                      "",
	`Cut: {"outer": {"n": 8}, "more`:           "",
	`no JSON at all`:                           "",

	"```json\n{\"n\": 1}\n```\nNo, wait: {\"n\": 2}":                         `{"n":2}`,
	"{\"n\": 1}\n```json\n{\"n\": 2}\n{\"n\": 3}\n```":                       `{"n":3}`,
	"```json\n// final\n{\"n\": 3}\n```":                                     `{"n":3}`,
	"```json {\"n\": 3}```":                                                  `{"n":3}`,
	"{\"n\": 1, ... no.\nFinal: {\"n\": 2}":                                  `{"n":2}`,
	`{"n": one} or rather {"n": 2}`:                                          `{"n":2}`,
	"{\"n\": 1}\n[1]\n[2] A [link](x), [1, 2], {braces}, {} and - [ ] [1-3]": `{"n":1}`,
	`{"n": 1}, from row["n"] and ["a title"](x) :-[`:                         `{"n":1}`,
	"{\"n\": 1}\n```python\nprint({\"m\": 2})\n```\n```\n42\n```":            `{"n":1}`,
	"```js\nconst a = {\"n\": 1}\n```":                                       `{"n":1}`,

	`{"n": 1} or rather {"m": 2}`:    "",
	`{"n": 1} or rather {"n": 2`:     "",
	`{"n": 1} or rather {`:           "",
	`{"n": 1} or rather {"n": 2,}`:   "",
	`{"n": 1} or rather {'n': 2}`:    "",
	`{"n": 1} or rather {n: 2}`:      "",
	`{"n": 1} or rather [{"n": 2}]`:  "",
	"{\"n\": 1}\nFinal:\n{}":         "",
	"{\"n\": 1}\nFinal:\n```json":    "",
	"{\"n\": 1}\n```json\nnull\n```": "",
	`{"a": oops, "b": {"n": 1}}`:     "",
	`{"a": oops, "b": {"n": 1}, "c`:  "",

	`<think>{"n": 1}</think>{"n": 2}`:            `{"n":2}`,
	`<think>{"n": "</think> {"n": 2}`:            `{"n":2}`,
	`{"n": "<think>a</think>"}`:                  `{"n":"<think>a</think>"}`,
	`<think>{"n": 1}</think>I cannot tell.`:      "",
	`<think>{"n": 1}`:                            "",
	"Maybe {\"n\": 1}\n</think>\nI cannot tell.": "",
}

func TestExtract(t *testing.T) {
	schema, _ := Compile([]byte(`{"type":"object","required":["n"]}`))
	for answer, want := range answers {
		if got, err := schema.Extract(t.Context(), answer); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %s, %v", answer, got, err)
		}
	}
}

func TestTheFinalListOrScalarIsTaken(t *testing.T) {
	const names = `{"type":"array","items":{"type":"string"}}`
	const numbers = `{"type":"array","items":{"type":"integer","maximum":9}}`
	for _, c := range []struct{ schema, answer, want string }{
		{numbers, `First [1, 2], then [3, 4], as in [1].`, `[3,4]`},
		{numbers, `First [1, 2], or rather [3].`, `[3]`},
		{numbers, `The answer is [3], see [1].`, `[3]`},
		{numbers, "[1, 2]\nNone fit, so:\n[]", `[]`},
		{numbers, `I found [3].`, `[3]`},
		{numbers, `First [1, 2], then [3, 40]`, ``},
		{numbers, `First [1, 2], then [3, 4`, ``},
		{numbers, `First [1, 2], then [3, 4,]`, ``},
		{names, `They are ["a"], by [1, 2] and row["name"].`, `["a"]`},
		{names, "[\"a\"]\nFinal answer:\n[1, 2]", ``},
		{names, `["a"], or rather ['b']`, ``},
		{`{"type":"integer"}`, "```json\n1\n```\nOr rather:\n2\nSee [3].", `2`},
		{`{"type":"string"}`, `<think>"a"</think> "b [1]"`, `"b [1]"`},
		{`{"enum":["a","b"]}`, "```json\n\"a\"\n```\nOr rather:\n```\n\"b\"\n```", `"b"`},
	} {
		if got, err := compile(t, c.schema).Extract(t.Context(), c.answer); string(got) != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s: got %s, %v", c.answer, got, err)
		}
	}
}

// Quadratic work on any of these would take minutes.
func TestExtractReadsALongAnswerOnce(t *testing.T) {
	schema := compile(t, `{"type":"object","required":["n"]}`)
	for _, piece := range []string{"[", "{", `{"a" x `, "[1] ", "```json\n", "`", "\n", "<think></think>"} {
		answer := strings.Repeat(piece, 200_000/len(piece)) + "x\n```\n```json\n{\"n\": 1}"
		if got, err := schema.Extract(t.Context(), answer); string(got) != `{"n":1}` {
			t.Errorf("%q: got %s, %v", piece, got, err)
		}
	}
}

func FuzzExtractGivesJSONOrAnError(f *testing.F) {
	for answer := range answers {
		f.Add(answer)
	}
	schema, _ := Compile([]byte(`{}`))
	f.Fuzz(func(t *testing.T, answer string) {
		if got, err := schema.Extract(t.Context(), answer); (err == nil) != json.Valid(got) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
