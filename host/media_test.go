package host_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/journal/postgres"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

// picture is a PNG that its width tells apart. Each pixel of the width counts as a token.
func picture(width int) provider.Part {
	var data bytes.Buffer
	must(0, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 750))))
	return must(media.New(fmt.Sprint(width, ".png"), data.Bytes()))
}

// look saves pictures in the workspace, and returns a turn to read each, and then an answer.
func (f *fixture) look(widths ...int) (turns []script.Turn) {
	for _, width := range widths {
		part := picture(width)
		f.write(part.Name, string(part.Media.Data))
		turns = append(turns, use("read_file", `{"path":"`+part.Name+`"}`))
	}
	return append(turns, say("done"))
}

// seen lists the widths of the pictures whose data a request has.
func seen(request *provider.Request) (widths []int) {
	for _, message := range request.Messages {
		for _, part := range message.Parts {
			if part.Media != nil {
				widths = append(widths, must(png.DecodeConfig(bytes.NewReader(part.Media.Data))).Width)
			}
		}
	}
	return widths
}

func seenBy(task host.Task) string {
	var all [][]int
	for _, request := range requestsOf(task) {
		all = append(all, seen(request))
	}
	return fmt.Sprint(all)
}

func TestAnImageIsStoredOnceAndLastsAsLongAsItIsNeeded(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		kept := must(artifacts.Open(t.TempDir(), artifacts.Quotas{}))
		testImageLifetime(t, open(t, func(o *host.Options) { o.Artifacts = kept }))
	})
	t.Run("postgres", func(t *testing.T) {
		store := must(postgres.Open(t.Context(), pgtest.Database(t)))
		testImageLifetime(t, open(t, func(o *host.Options) {
			o.Store, o.Artifacts = store, must(artifacts.New(store.Artifacts(), artifacts.Quotas{}))
		}))
	})
}

func testImageLifetime(t *testing.T, f *fixture) {
	first := f.task(f.look(10, 20)...)
	first.Attachments = []provider.Part{picture(10)}
	events := f.run(first)
	id := events[0].RunID
	equal(t, seenBy(first), "[[10] [10 10] [10 10 20]]")
	equal(t, strings.Contains(string(must(json.Marshal(events))), "iVBORw0KGgo"), false)

	export := filepath.Join(t.TempDir(), "run.zip")
	var archive, again bytes.Buffer
	must(0, must(f.Recording(t.Context(), id)).Export(&archive))
	must(0, os.WriteFile(export, archive.Bytes(), 0o600))
	must(f.Replay(t.Context(), must(host.ReadRecording(export)), nil))
	must(0, must(host.ReadRecording(export)).Export(&again))
	equal(t, bytes.Count(again.Bytes(), picture(10).Media.Data), 1)

	second := f.task(say("again"))
	second.Continue, second.Attachments = id, []provider.Part{picture(20)}
	next := f.run(second)[0].RunID
	must(0, f.Remove(t.Context(), id))
	third := f.task(say("forked"))
	fork := f.follow(must(f.Fork(t.Context(), next, 1, host.Resumption{Provider: third.Provider})), nil)[0].RunID
	equal(t, seenBy(third), "[[10 10 20 20]]")
	equal(t, must(f.options.Artifacts.Owners()), []string{id})

	must(0, f.Remove(t.Context(), next))
	must(0, f.Remove(t.Context(), fork))
	equal(t, len(must(f.options.Artifacts.Owners())), 0)
}

func TestImagesAreDroppedBeforeText(t *testing.T) {
	f := open(t)
	f.write("notes", strings.Repeat("keep this ", 50))
	task := f.task(append([]script.Turn{use("read_file", `{"path":"notes"}`)}, f.look(1901, 1902, 1903)...)...)
	task.Attachments, task.Settings.ContextWindow = []provider.Part{picture(1900)}, 12_000
	equal(t, f.run(task).ending(), "completed")
	last := requestsOf(task)[4]
	equal(t, seen(last), []int{1903})
	contains(t, last.Messages[0].Text(), "do it\n[\"1900.png\": a PNG image of 1900x750 pixels] (artifact://")
	contains(t, last.Messages[2].Text(), "keep this")

	_, artifact, _ := strings.Cut(last.Messages[0].Text(), "(")
	artifact, _, _ = strings.Cut(artifact, ")")
	again := f.task(use("read_file", `{"path":"`+artifact+`"}`), say("done"))
	again.Continue = must(f.Find(t.Context(), "last"))
	f.run(again)
	equal(t, seen(requestsOf(again)[1]), []int{1903, 1900})
}

func TestAnImageCountsInABudgetOnlyIfItIsSent(t *testing.T) {
	f := open(t)
	for name, ending := range map[string]string{"m": "max_tokens", "gpt-3.5-turbo": "completed"} {
		task := f.task(say("done"))
		task.Settings.Model, task.Settings.Limits.MaxTokens = name, 5000
		task.Attachments = []provider.Part{picture(1999), picture(2000)}
		equal(t, f.run(task).ending(), ending)
	}
}

func TestARunCarriesOnWithWhatItsServerTakes(t *testing.T) {
	f := open(t)
	for _, c := range []struct {
		failure provider.Error
		refuses func(widths []int) bool
		want    string
	}{
		{provider.Error{Kind: provider.BadRequest, Message: "content must be a string"}, func(w []int) bool { return len(w) > 0 }, "[[] [1] [] [] []]"},
		{provider.Error{Kind: provider.Overloaded, Message: "image input is not supported"}, func(w []int) bool { return len(w) > 0 }, "[[] [1] [] [] []]"},
		{provider.Error{Kind: provider.BadRequest, Message: "Could not process image"}, func(w []int) bool { return len(w) > 1 && w[1] == 2 }, "[[] [1] [1 2] [1] [1 3]]"},
		{provider.Error{Kind: provider.BadRequest, Message: "At most 2 image(s) may be provided"}, func(w []int) bool { return len(w) > 2 }, "[[] [1] [1 2] [1 2 3] [3]]"},
	} {
		task, scripted := f.task(), script.New(f.look(1, 2, 3)...)
		task.Provider = &model{Provider: providerFunc(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
			if c.refuses(seen(request)) {
				return nil, &c.failure
			}
			return scripted.Complete(ctx, request, func(provider.Delta) {})
		})}
		equal(t, f.run(task).ending(), "completed")
		equal(t, seenBy(task), c.want)
		contains(t, string(must(json.Marshal(requestsOf(task)[4].Messages))), `750 pixels] (artifact://`)
	}
}

func TestAToolsImageIsCheckedWhoeverMadeIt(t *testing.T) {
	f := open(t)
	raw := func(data string) provider.Part {
		return provider.Part{Kind: provider.Image, Name: "raw", Media: &provider.Media{Data: []byte(data)}}
	}
	good := string(picture(5).Media.Data)
	task := f.task(use("camera", "{}"), say("done"))
	task.Secrets = []string{"hunter2-hunter2"}
	task.Tools = []tool.Tool{custom("camera", func(context.Context) tool.Result {
		return tool.Result{OK: true, Parts: []provider.Part{raw(good), raw(good[:40]), raw(good + "hunter2-hunter2"), {Kind: provider.Image}}}
	})}
	f.run(task)
	equal(t, seenBy(task), "[[] [5]]")
	for _, reason := range []string{"cut short", "holds a secret", "has no data"} {
		contains(t, requestsOf(task)[1].Messages[2].Text(), reason)
	}
}
