package javascript

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/vm"
)

func TestTheWebsBasicsAnswerAsInNode(t *testing.T) {
	const table = "testdata/web.mjs"
	var r trial
	if err := r.run(t, files{"loop.ts": string(must(os.ReadFile(table)))}); err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(t.Context(), need.Program(t, "node"), table)
	node.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=en_US.UTF-8")
	output, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	got, want := strings.Split(r.log.String(), "\n"), strings.Split(string(output), "\n")
	if len(got) != len(want) {
		t.Fatalf("logged %d lines, and Node.js %d:\n%s", len(got), len(want), r.log.String())
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("\n got %s\nwant %s", got[i], want[i])
		}
	}
}

func TestWhatIsMissingThrowsByName(t *testing.T) {
	cases := [][2]string{
		{`(1).toLocaleString("de-CH")`, "de-CH"},
		{`(1).toLocaleString("en-u-nu-thai")`, "en-u-nu-thai"},
		{`new Intl.PluralRules(["pl", "en"])`, `"pl"`},
		{`new Date().toLocaleString("en", {timeZone: "Mars/Olympus"})`, "Mars/Olympus"},
		{`new Date("2150-07-01").toLocaleString("en", {timeZone: "Europe/Paris"})`, "Europe/Paris"},
		{`new Date().toLocaleString("en", {calendar: "hebrew"})`, "hebrew"},
		{`new Date().toLocaleString("en", {year: "numeric", day: "numeric"})`, "year, day"},
		{`"ä".localeCompare("z", "sv")`, `"sv"`},
		{`"日".localeCompare("本")`, "日"},
		{`new Intl.Collator("de", {collation: "phonebk"})`, "phonebk"},
		{`"i".toLocaleUpperCase("tr")`, `"tr"`},
		{`new Intl.Segmenter()`, "Intl.Segmenter"},
		{`new TextDecoder("shift_jis")`, "shift_jis"},
		{`crypto.subtle.generateKey({name: "AES-GCM", length: 128}, true, ["encrypt"])`, "AES-GCM"},
		{`crypto.subtle.deriveBits()`, "deriveBits"},
		{`new Response(new FormData()).formData()`, "multipart/form-data"},
		{`new WebSocket("ws://a.test")`, "WebSocket"},
	}
	var source strings.Builder
	for _, c := range cases {
		source.WriteString("try { await " + c[0] + `; console.log("no error") } catch (error) { console.log(error.message) }` + "\n")
	}
	var r trial
	if err := r.run(t, files{"loop.ts": source.String()}); err != nil {
		t.Fatal(err)
	}
	for i, message := range strings.SplitN(r.log.String(), "\n", len(cases)) {
		if !strings.Contains(message, cases[i][1]) {
			t.Errorf("%s gave %q", cases[i][0], message)
		}
	}
}

func TestFetchIsTheHostsRequest(t *testing.T) {
	replies := []string{
		`{"ok":true,"status":201,"headers":{"set-cookie":"a\nb"},"body":"","base64":"/wA=","url":"https://a.test/moved"}`,
		`{"ok":false,"error":{"code":"permission_denied","message":"allow it with --allow-host b.test"}}`,
		`{"ok":false,"error":{"code":"timeout","message":"too slow"}}`,
	}
	var r trial
	r.answer = func([]byte) vm.Reply { return vm.Reply{Body: []byte(replies[len(r.requests)-1])} }
	err := r.run(t, files{"loop.ts": `
		const response = await fetch("https://a.test", {method: "PUT", body: Uint8Array.of(0xff, 1), headers: {A: "b"}});
		console.log(response.status, new URL(response.url), response.redirected, response.headers, [...await response.bytes()]);
		await fetch("https://b.test", {method: "POST", body: new Blob(["é"]), redirect: "manual"}).catch((e) => console.log(String(e), e.cause.code, /at .*loop.ts:4:/.test(e.stack)));
		await fetch("https://a.test", {signal: AbortSignal.timeout(90_000)}).catch((e) => console.log(e.name));
		const controller = new AbortController(), unsent = fetch("https://a.test", controller);
		controller.abort();
		await unsent.catch((e) => console.log(e.name));
		await new Promise((resolve) => AbortSignal.timeout(5).addEventListener("abort", resolve));
		AbortSignal.timeout(5).onabort = () => console.log("the run waited for a time-out");`})
	want := `201 URL "https://a.test/moved" true Headers [ [ "set-cookie", "a" ], [ "set-cookie", "b" ] ] [ 255, 0 ]
TypeError: fetch failed: allow it with --allow-host b.test permission_denied true
TimeoutError
AbortError
`
	if got := r.log.String(); err != nil || got != want || len(r.requests) != len(replies) {
		t.Fatalf("logged %s; sent %q; %v", got, r.requests, err)
	}
	sent := []string{
		`{"op":"http.fetch","url":"https://a.test/","method":"PUT","headers":{"accept":"*/*","a":"b"},"base64":"/wE=","max_bytes":8388608,"exact":true}`,
		`{"op":"http.fetch","url":"https://b.test/","method":"POST","headers":{"accept":"*/*"},"body":"é","max_bytes":8388608,"exact":true,"no_redirects":true}`,
	}
	if !slices.Equal(r.requests[:2], sent) || !strings.Contains(r.requests[2], `"timeout_ms":`) {
		t.Errorf("sent %q", r.requests)
	}
}
