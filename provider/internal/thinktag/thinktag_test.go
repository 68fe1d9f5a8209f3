package thinktag

import (
	"context"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

// An outcome is a response, and the text that was streamed as its answer.
type outcome struct {
	thought, answer, streamed string
	stop                      provider.StopReason
}

func pass(t *testing.T, filter *Filter, model string, stop provider.StopReason, pieces ...string) (got outcome) {
	t.Helper()
	attempt := func(_ context.Context, _ *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
		for _, piece := range pieces {
			stream(provider.Delta{Text: piece})
		}
		return &provider.Response{Message: provider.NewText(provider.Assistant, strings.Join(pieces, "")), StopReason: stop}, nil
	}
	response, err := filter.Complete(t.Context(), &provider.Request{Model: model}, func(delta provider.Delta) {
		if !delta.Reasoning {
			got.streamed += delta.Text
		}
	}, attempt)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range response.Message.Parts {
		if part.Kind == provider.Reasoning {
			got.thought += part.Text
		}
	}
	got.answer, got.stop = response.Message.Text(), response.StopReason
	return got
}

// check sends text whole, a character at a time, and cut in two at each place.
func check(t *testing.T, model, text string, want outcome) {
	t.Helper()
	want.streamed = want.answer
	cuts := [][]string{{text}, strings.Split(text, "")}
	for at := range text {
		cuts = append(cuts, []string{text[:at], text[at:]})
	}
	for _, pieces := range cuts {
		if got := pass(t, &Filter{}, model, want.stop, pieces...); got != want {
			t.Errorf("%q: got %+v, want %+v", pieces, got, want)
			return
		}
	}
}

func TestThinkingBeforeTheAnswerIsReasoning(t *testing.T) {
	for _, tag := range tags {
		check(t, "m", tag.opening+"\nhm é\n"+tag.closing+"\n\n4", outcome{thought: "hm é", answer: "4", stop: provider.StopEnd})
		check(t, "m", tag.opening+" hm", outcome{thought: "hm", stop: provider.StopLength})
	}
	for text, want := range map[string][2]string{
		"\n <think>hm</think> 4":                   {"hm", "4"},
		"<think>\n\n</think>\n\n4":                 {"", "4"},
		"<think>a </think>\n<think>b</think>4":     {"a b", "4"},
		"<think>hm</think>\n\n    indented":        {"hm", "    indented"},
		"<think>hm</think>[":                       {"hm", "["},
		"<think>hm</think>\n":                      {"hm", ""},
		"<think>\nnever closed":                    {"never closed", ""},
		"<think>is `</think>` it?</think>Yes":      {"is `</think>` it?", "Yes"},
		"<think>run `ls`</think>Done":              {"run `ls`", "Done"},
		"<think>hm</think>Use <think>a</think> so": {"hm", "Use <think>a</think> so"},
		"</think>\n\n4":                            {"", "4"},
	} {
		check(t, "m", text, outcome{thought: want[0], answer: want[1], stop: provider.StopEnd})
	}
}

func TestAnAnswerThatMentionsATagKeepsIt(t *testing.T) {
	for _, text := range []string{
		"", " \n", "<thi", "<thinker>a</thinker>", "[1]", "</think>",
		"Models write <think>a</think> first.", "<think> is the tag.", "`<think>` opens it and `</think>` ends it.",
		"It ends at the </think> tag.", "It ends with </think>\nand so on.", "Strip it. </think> is the closing tag.",
		"Like this:\n```\nhm\n</think>\n4\n```", "The tag is:\n</think>", `{"text":"a</think>b"}`, `Split on "</think>" first.`,
	} {
		if got := pass(t, &Filter{}, "m", provider.StopEnd, strings.Split(text, "")...); got.answer != text || got.streamed != text || got.thought != "" {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestThinkingThatTheTemplateOpened(t *testing.T) {
	want := outcome{thought: "Perhaps `5`. No.", answer: "4", streamed: "4", stop: provider.StopEnd}
	for _, gap := range []string{"\n</think>\n\n", "</think>", " </think> "} {
		text := want.thought + gap + want.answer
		check(t, "Qwen3-30B-Thinking", text, want)

		var filter Filter
		if got := pass(t, &filter, "m", provider.StopEnd, strings.Split(text, "")...); got.answer != want.answer || got.thought != want.thought {
			t.Errorf("%q: got %+v", text, got)
		}
		if got := pass(t, &filter, "m", provider.StopEnd, strings.Split(text, "")...); got != want {
			t.Errorf("%q, from a model that is now known: got %+v", text, got)
		}
		if got := pass(t, &filter, "m", provider.StopLength, "Perhaps"); got.answer != "" || got.thought != "Perhaps" {
			t.Errorf("at the cap: got %+v", got)
		}
	}
	for _, thought := range []string{`{"draft":5}`, "A stray ` here.", "Try\n```\n5\n```"} {
		if got := pass(t, &Filter{}, "m", provider.StopEnd, thought+"\n</think>\n\n4"); got.thought != thought || got.streamed != "4" {
			t.Errorf("%q: got %+v", thought, got)
		}
	}
	check(t, "deepseek-r1", "No thinking.", outcome{answer: "No thinking.", stop: provider.StopEnd})
}

func FuzzTheAnswerDoesNotDependOnHowItIsCut(f *testing.F) {
	f.Add("<think>a`</think>`b</think>\n<think>", uint8(3), true)
	f.Add("a.\n</think>\n\n[THINK]", uint8(1), false)
	f.Fuzz(func(t *testing.T, text string, size uint8, cut bool) {
		stop := provider.StopEnd
		if cut {
			stop = provider.StopLength
		}
		var pieces []string
		for rest := text; rest != ""; {
			length := min(int(size)+1, len(rest))
			pieces, rest = append(pieces, rest[:length]), rest[length:]
		}
		for _, model := range []string{"m", "qwq"} {
			whole, got := pass(t, &Filter{}, model, stop, text), pass(t, &Filter{}, model, stop, pieces...)
			if !strings.HasSuffix(text, got.answer) || got.answer != whole.answer || whole.streamed != whole.answer {
				t.Errorf("%s: got %+v in pieces, and %+v whole", model, got, whole)
			}
			// Only a closing tag that nothing foretold can come too late for the stream.
			if got.streamed != got.answer && (model == "qwq" || !strings.Contains(text, tags[0].closing)) {
				t.Errorf("%s: got %+v", model, got)
			}
		}
	})
}
