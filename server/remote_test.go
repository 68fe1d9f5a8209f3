package server

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
)

func tarOf(files map[string]string) string {
	var packed bytes.Buffer
	to := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, to.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		must(io.WriteString(to, files[name]))
	}
	must(0, to.Close())
	return packed.String()
}

func (c client) wantFiles(workspace string, want map[string]string) {
	c.Helper()
	got := map[string]string{}
	from := tar.NewReader(strings.NewReader(c.want(200, "GET /v1/workspaces/"+workspace, nil).body))
	for header, err := from.Next(); err == nil; header, err = from.Next() {
		if header.Typeflag == tar.TypeReg {
			got[header.Name] = string(must(io.ReadAll(from)))
		}
	}
	if !maps.Equal(got, want) {
		c.Errorf("workspace %s has %q, want %q", workspace, got, want)
	}
}

func (r response) has(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			t.Errorf("%s: %s lacks %s", r.Request.URL.Path, r.body, text)
		}
	}
}

func (c client) listed(query string) (runs []runView) {
	c.Helper()
	var page struct{ Runs []runView }
	must(0, json.Unmarshal([]byte(c.want(200, "GET /v1/runs?"+query, nil).body), &page))
	return page.Runs
}

func TestAWorkspaceIsReplacedWholeOrNotAtAll(t *testing.T) {
	s := newService(t)
	s.api.options.MaxArchiveSize, s.api.options.MaxArchiveFiles = 100, 3
	first, second := map[string]string{"src/a": "one"}, map[string]string{"b": "two"}
	s.want(201, "PUT /v1/workspaces/shop", tarOf(first))
	s.want(422, "PUT /v1/workspaces/shop", tarOf(map[string]string{"a": "", "z/../../one/planted": ""}))
	s.want(422, "PUT /v1/workspaces/shop", tarOf(second)[:1024])
	s.want(413, "PUT /v1/workspaces/shop", tarOf(map[string]string{"a": strings.Repeat("x", 101)}))
	s.want(413, "PUT /v1/workspaces/shop", tarOf(map[string]string{"a/b/c/d": ""}))
	s.wantFiles("shop", first)
	s.want(200, "PUT /v1/workspaces/shop", tarOf(second))
	s.want(201, "PUT /v1/workspaces/copy", s.want(200, "GET /v1/workspaces/shop?gzip=true", nil).body)
	s.wantFiles("copy", second)
	for _, name := range []string{".owners", "..%2Fx", "a%00", strings.Repeat("x", 256), "run-" + strings.Repeat("0", 24)} {
		s.want(422, "PUT /v1/workspaces/"+name, nil)
	}

	ann := s.as("ann")
	ann.want(404, "GET /v1/workspaces/shop", nil)
	ann.want(404, "DELETE /v1/workspaces/shop", nil)
	ann.want(201, "PUT /v1/workspaces/shop", nil)
	ann.wantFiles("shop", nil)
	ann.want(200, "GET /v1/workspaces", nil).has(t, `[{"name":"shop"}]`)

	run := s.submit(object{"workspace": "shop"})
	s.want(409, "PUT /v1/workspaces/shop", nil)
	s.want(409, "DELETE /v1/workspaces/shop", nil)
	s.wantFiles("shop", second)
	s.want(200, "POST "+run+"/stop", nil)
	s.want(204, "DELETE /v1/workspaces/shop", nil)
	s.want(200, "GET /v1/workspaces", nil).has(t, `[{"name":"copy"},{"name":"one"}]`)
	if left := must(filepath.Glob(filepath.Join(s.root, stagePrefix+"*"))); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestTheServersOwnFilesAreNoPartOfAWorkspace(t *testing.T) {
	s := newService(t)
	s.stop()
	s.state = filepath.Join(s.root, "one", "state")
	s.start()
	must(0, os.WriteFile(filepath.Join(s.root, "one", "a"), []byte("one"), 0o600))
	s.wantFiles("one", map[string]string{"a": "one"})
	s.want(409, "PUT /v1/workspaces/one", nil)
	s.want(409, "DELETE /v1/workspaces/one", nil)
}

func TestAChangeIsReviewedUndoneAndRedone(t *testing.T) {
	s := newService(t, write("new.txt")).work()
	run := s.submit(object{"workspace": "one"}, think, act)
	s.await(run, "completed")
	s.want(200, "GET "+run+"/diff", nil).has(t, "+++ b/new.txt", "+x")
	s.want(400, "GET "+run+"/diff?stat=maybe", nil)
	s.want(409, "POST "+run+"/apply", nil)
	s.want(409, "POST "+run+"/redo", nil)
	s.as("ann").want(404, "POST "+run+"/undo", nil)
	s.want(200, "POST "+run+"/undo", nil).has(t, `"files":["new.txt"]`)
	s.wantFiles("one", nil)
	s.want(200, "GET "+run+"/diff?stat=true", nil).has(t, `{"path":"new.txt","change":"created","added":1,"removed":0}`, `"undone":true`)
	s.want(200, "POST "+run+"/redo", nil)
	s.want(200, "GET "+run+"/diff?stat=true", nil).has(t, `"undone":false`)

	theirs := map[string]string{"new.txt": "theirs"}
	s.want(200, "PUT /v1/workspaces/one", tarOf(theirs))
	s.want(409, "POST "+run+"/undo", nil).has(t, `"conflicts":["new.txt"]`)
	s.wantFiles("one", theirs)
	s.want(204, "DELETE /v1/workspaces/one", nil)
	s.want(409, "POST "+run+"/undo", nil)
	s.want(200, "GET "+run+"/diff", nil).has(t, "+x")
}

func TestADraftReachesItsWorkspaceOnlyWhenApplied(t *testing.T) {
	s := newService(t, write("new.txt")).work()
	run := s.submit(object{"workspace": "one", "draft": true}, think, act)
	if view := s.await(run, "completed"); !view.Draft || view.Workspace != "one" {
		t.Errorf("got %+v", view)
	}
	s.wantFiles("one", nil)
	s.want(200, "PUT /v1/workspaces/one", tarOf(map[string]string{"new.txt": "theirs"}))
	s.want(409, "POST "+run+"/apply", nil).has(t, `"conflicts":["new.txt"]`)
	s.want(204, "DELETE /v1/workspaces/one", nil)
	s.want(200, "GET "+run+"/diff", nil).has(t, "+++ b/new.txt")
	s.want(201, "PUT /v1/workspaces/one", nil)
	s.want(200, "POST "+run+"/apply", nil).has(t, `"files":["new.txt"]`)
	s.wantFiles("one", map[string]string{"new.txt": "x"})
	s.want(200, "GET "+run+"/diff?stat=true", nil).has(t, `"undone":false,"applied":true`)
	s.want(200, "POST "+run+"/undo", nil)
	s.want(200, "GET "+run+"/diff?stat=true", nil).has(t, `"undone":true,"applied":false`)
	s.wantFiles("one", nil)
	s.want(204, "DELETE "+run, nil)
	if left := must(os.ReadDir(filepath.Join(s.state, "drafts"))); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOneOwnersDraftsLeaveRoomForAnothers(t *testing.T) {
	s := newService(t)
	s.api.options.Settings.Checkpoints.MaxSize = 1 << 20
	draft := func(owner, workspace string, status int) {
		c, noise := s.as(owner), make([]byte, 600<<10)
		must(rand.Read(noise))
		c.want(201, "PUT /v1/workspaces/"+workspace, tarOf(map[string]string{"noise": string(noise)}))
		c.want(status, "POST /v1/runs", object{"prompt": "go", "program": c.upload(), "workspace": workspace, "draft": true})
	}
	draft("ann", "first", 201)
	draft("ann", "second", 422)
	draft("bob", "first", 201)
}

func TestAWorkspaceThatTheServerMadeGoesWithItsLastRun(t *testing.T) {
	s := newService(t).work()
	first := s.await(s.submit(object{"labels": object{"team": "a"}}), "completed")
	second := s.await(s.submit(object{"continue": first.ID}), "completed")
	if second.Continues != first.ID || second.Labels["team"] != "a" {
		t.Errorf("got %+v", second)
	}
	s.as("ann").want(404, "DELETE /v1/runs/"+first.ID, nil)
	s.want(204, "DELETE /v1/runs/"+first.ID, nil)
	s.want(404, "GET /v1/runs/"+first.ID, nil)
	s.want(200, "GET /v1/workspaces/"+first.Workspace, nil)
	s.want(204, "DELETE /v1/runs/"+second.ID, nil)
	s.want(404, "GET /v1/workspaces/"+first.Workspace, nil)

	waiting := s.submit(object{"workspace": "one"}, hear)
	s.await(waiting, host.CodeInput)
	s.want(409, "DELETE "+waiting, nil)
	s.want(200, "POST "+waiting+"/stop", nil)
	s.want(204, "DELETE "+waiting, nil)
	s.want(200, "GET /v1/workspaces/one", nil)
}

func TestListsAreFilteredAndSearchedOnAnyStore(t *testing.T) {
	s := newService(t)
	long := strings.Repeat("long ", 60) + "title"
	for _, fields := range []object{
		{"prompt": "Fix the CAFÉ menu\nby 100% of 'it'", "workspace": "one", "labels": object{"team": "a&b=c", "pr": "1"}},
		{"prompt": long, "labels": object{"team": "a", "pr": "12"}},
	} {
		fields["program"] = s.upload()
		s.want(201, "POST /v1/runs", fields)
	}
	for _, labels := range []object{{"": "x"}, {"a=b": ""}, {"a": "two\nlines"}} {
		s.want(422, "POST /v1/runs", object{"prompt": "go", "labels": labels})
	}
	s.want(400, "GET /v1/runs?label=team", nil)
	menu := "Fix the CAFÉ menu"
	for _, s.plainStore = range []bool{false, true} {
		s.restart()
		for query, want := range map[string][]string{
			"q=&workspace=&label=": {long, menu}, "workspace=one": {menu}, "workspace=two": nil, "label=pr=1": {menu}, "label=team=a": {long},
			"label=" + url.QueryEscape("team=a&b=c"): {menu}, "label=pr=1&label=team=a": nil, "label=request=": nil,
			"q=caf%C3%A9+FIX": {menu}, "q=%25": {menu}, "q=_": nil, "q='it'": {menu}, "q=%00%FF": nil, "q=e&limit=1": {long}, "q=menu&status=failed": nil,
		} {
			var titles []string
			for _, run := range s.listed(query) {
				titles = append(titles, run.Title)
			}
			if !slices.Equal(titles, want) {
				t.Errorf("%s: got %q, want %q", query, titles, want)
			}
		}
		if got := s.listed("")[1]; got.Workspace != "one" || !reflect.DeepEqual(got.Labels, map[string]string{"team": "a&b=c", "pr": "1"}) {
			t.Errorf("got %+v", got)
		}
		if got := s.as("ann").listed("q=menu"); len(got) > 0 {
			t.Errorf("ann found %+v", got)
		}
	}
}

func TestAListSaysWhichApprovalARunWaitsFor(t *testing.T) {
	s := newService(t, write("new.txt")).work()
	whole := s.await(s.submit(object{"mode": "ask"}, think, act), host.CodeApproval).Approval
	if brief := s.listed("")[0].Approval; brief == nil || brief.CallID != whole.CallID || brief.Summary != whole.Summary || brief.Diff != "" {
		t.Errorf("got %+v, want %+v less its diff", brief, whole)
	}
	s.want(200, "GET /v1/models", nil).has(t, `{"default":"m","models":["m"]}`)
}

func TestAnApprovalHasALongDiffWhole(t *testing.T) {
	arguments := fmt.Sprintf(`{"path": "long", "content": %q}`, strings.Repeat("a line\n", 3000)+"the last\n")
	s := newService(t, script.Turn{Calls: []script.Call{{Name: "write_file", Arguments: arguments}}}).work()
	if diff := s.await(s.submit(object{"mode": "ask"}, think, act), host.CodeApproval).Approval.Diff; !strings.HasSuffix(diff, "+the last\n") {
		t.Errorf("the diff ends with %q", diff[len(diff)-60:])
	}
}

func TestAttachmentsAreStoredWithTheirRun(t *testing.T) {
	s := newService(t)
	var picture bytes.Buffer
	must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 40))))
	file := func(name, data string) object {
		return object{"name": name, "data": base64.StdEncoding.EncodeToString([]byte(data))}
	}
	run := s.submit(object{"attachments": []object{file("a.png", picture.String()), file("notes.txt", "\xff\xfeh\x00i\x00")}})
	parts := must(s.api.firstEvent(t.Context(), filepath.Base(run))).Attachments
	_, artifact, _ := strings.Cut(strings.TrimSuffix(parts[0].Text, ")"), "artifact://")
	if got := s.want(200, "GET "+run+"/artifacts/"+artifact, nil).body; got != picture.String() || !strings.Contains(parts[1].Text, "\nhi\n") {
		t.Errorf("got %q and %+v", got, parts)
	}
	for _, bad := range []object{file("", "x"), file("empty", ""), file("a.bin", "\x00\x01\x80"), {"name": "a", "data": "data:text/plain;base64,eA=="}} {
		s.want(422, "POST /v1/runs", object{"prompt": "go", "attachments": []object{bad}})
	}
}
