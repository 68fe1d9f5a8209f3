package textcall_test

import (
	"testing"

	"github.com/rssrun/rssrun/host/internal/textcall"
	"github.com/rssrun/rssrun/provider"
)

const call = `{"name": "read_file", "arguments": {"path": "a"}}`

var tools = []provider.ToolDefinition{{Name: "read_file"}, {Name: "patch"}}

var calls = []string{
	"<tool_call>\n" + call + "\n</tool_call>",
	"<tool_call>\n{\"name\": \"Read\"}",
	"Let me look. <tool_call>" + call + "</tool_call>",
	"<tool_call>" + call + "</tool_call>\nThat is done.",
	"I will read it.\n<function=read_file>\n<parameter=path>a</parameter>\n</function>",
	"Reading.\n<function_calls>\n<invoke name=\"read_file\">",
	"Reading.\n<minimax:tool_call>\n<invoke name=\"read_file\">",
	`[TOOL_CALLS]read_file[ARGS]{"path":"a"}`,
	"<|python_tag|>" + call,
	"Now<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{}",
	"Now <|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0",
	`<|channel|>commentary to=functions.read_file <|message|>{}`,
	call,
	"[" + call + "]",
	"I will read it:\n```json\n" + call + "\n```",
	"I will read it:\n" + call,
	"```xml\n<tool_call>" + call + "</tool_call>\n```",
	`{"tool_calls":[{"type":"function","function":` + call + `}]}`,
	`{"name":"patch","parameters":{}}`,
	`[read_file(path="a")]`,
	"I will read it.\n<read_file>\n<path>a</path>\n</read_file>",
	`<read_file path="a"/>`,
	"Thought: look first.\nAction: read_file\nAction Input: {\"path\": \"a\"}",
	"```tool_code\nread_file(path='a')\n```",
}

var answers = []string{
	"", "Done.", "```", "[]", "null",
	"The parser now drops `<tool_call>` tags before read_file runs.",
	"A stray <tool_call> tag broke it; the patch removes that.",
	"<tool_call> is the tag that Qwen uses.",
	"Qwen writes:\n```\n<tool_call>" + call + "</tool_call>\n```\nand the server parses it.",
	"A call looks like " + call + ", as the docs say.",
	`{"name": "Ada", "arguments": ["x"]}`,
	`{"name": "patch", "version": 2}`,
	"<project>\n<name>a</name>\n</project>",
	"<patch>\n--- a\n+++ b\n</patch>",
	"<read_file><path>a</path></read_file>\nis how Cline writes it.",
	"patch(1) applies a diff (see its manual)",
}

func TestACallIsToldFromAnAnswerThatSpeaksOfOne(t *testing.T) {
	for want, texts := range map[bool][]string{true: calls, false: answers} {
		for _, text := range texts {
			if textcall.In(text, tools) != want {
				t.Errorf("In(%q) is not %v", text, want)
			}
		}
	}
}

func FuzzSpaceRoundAnAnswerChangesNothing(f *testing.F) {
	for _, text := range append(calls, answers...) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if textcall.In(text, tools) != textcall.In("\n "+text+" \n", tools) || textcall.In(text, nil) {
			t.Errorf("%q", text)
		}
	})
}
