package javascript

import (
	"cmp"
	"context"
	"errors"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/vm"
)

// engine is compiled once for all tests, and kept where a host would keep it.
var engine = sync.OnceValue(func() *vm.Module {
	cache := testcache.Dir("")
	if cache != "" {
		cache = filepath.Join(cache, "programs")
	}
	compiler := must(vm.NewEngine(cache))
	code, _ := vm.Split(must(Link(context.Background(), nil)))
	return must(compiler.Compile(context.Background(), code))
})

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// A trial is one run of a script, against a host that by default always gives the same reply.
type trial struct {
	vm.Guest
	reply    string
	answer   func(request []byte) vm.Reply // in place of the reply
	requests []string
	log      strings.Builder
}

func (r *trial) run(t *testing.T, tree files) error {
	t.Helper()
	if testing.Short() {
		t.Skip("the engine is slow to compile")
	}
	script, err := tree.bundle(t)
	if err != nil {
		t.Fatal(err)
	}
	_, script = vm.Split(must(Link(t.Context(), script)))
	r.Script, r.Log, r.Start = script, &r.log, time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	r.Limits.MaxTime = cmp.Or(r.Limits.MaxTime, 5*time.Minute)
	r.Call = func(_ context.Context, request []byte) (vm.Reply, error) {
		r.requests = append(r.requests, string(request))
		if r.answer != nil {
			return r.answer(request), nil
		}
		return vm.Reply{Body: []byte(r.reply)}, nil
	}
	return engine().Run(t.Context(), r.Guest)
}

func TestScriptsRunAsInNode(t *testing.T) {
	for source, want := range map[string]string{
		`import data from "./data.json" with {type: "json"}; import text from "./prompt.md"; console.log(data, text)`:              "{ n: [ 1, null ] } a\nb",
		`enum E {A = 2}; class C { static #n = E.A; static { C.#n **= 3 } static get n() { return C.#n } } console.log(C?.n ?? 0)`: "8",
		`async function* g() { yield 1; yield await 2n } for await (const n of g()) console.log(n)`:                                "1\n2n",
		`{ using r = {[Symbol.dispose]() { console.log("closed") }}; console.log("open") }`:                                        "open\nclosed",
		`export const n = (await import("./data.json")).default.n; console.log(n.at(0)) // end`:                                    "1",
		`console.log(/(?<w>\p{L}+)(?<!x)/u.exec("1é2")?.groups?.w, [3, 1].toSorted(), Object.groupBy([1], String))`:                "é [ 1, 3 ] { 1: [ 1 ] }",
		`const a: any = {m: new Map([[1, new Set("x")]])}; a.a = a; console.error("%s=%d%", "n", 2, structuredClone(a))`:           `n=2% { m: Map { 1 => Set { "x" } }, a: [Circular] }`,
		`console.log(new TextDecoder().decode(new TextEncoder().encode("aé😀").subarray(1)), atob(btoa("é")), btoa("hi"))`:          "é😀 é aGk=",
		`console.log(/[\p{L}--[a-z]]/dv.exec("aé")?.indices?.[0], 2n ** 64n, Iterator.from([1, 2]).drop(1).toArray())`:             "[ 1, 2 ] 18446744073709551616n [ 2 ]",
		`let n = 0; function f() { n++; f() } try { f() } catch (e) { console.log(e.name, n > 9000) }`:                             "RangeError true",
		`function* f() { yield* f() } try { [...f()] } catch (e) { console.log(e.name) }`:                                          "RangeError",
		`async function f() { await f() } await f().catch((e) => console.log(e.name))`:                                             "RangeError",
		`const o = {name: "Mine"}; Error.captureStackTrace(o); console.log(/^Mine\n {4}at loop.ts:1:\d+$/.test(o.stack))`:          "true",
		`console.log(escape(__rssrun.decode(Uint8Array.of(0xe2, 0x82, 0x41, 0xed, 0xa0, 0x80, 0xf0, 0x9f))))`:                      "%uFFFDA%uFFFD%uFFFD%uFFFD%uFFFD",
		`const fired = []; for (let i = 0; i < 200; i++) setTimeout(() => fired.push((i * 37 % 11) * 1000 + i), i * 37 % 11)
		 setTimeout(() => console.log(fired.length, fired.every((n, i) => i == 0 || fired[i - 1] < n)), 20)`: "200 true",
		`const p = Promise.reject(1); await null; await p.catch(console.log)`:                                      "1",
		`import {sleep} from "rssrun"; await sleep(3_600_000); console.log(new Date().toISOString().slice(0, 16))`: "2030-01-02T04:04",
		`setTimeout(console.log, 2, "e"); clearTimeout(setTimeout(console.log, 1e9, "never"))
		 setTimeout(() => { console.log("b"); queueMicrotask(() => console.log("c")) }); setTimeout(console.log, 0, "d")
		 let n = 0; const i = setInterval(() => { console.log(++n); if (n == 2) clearInterval(i) }, 50); console.log("a")`: "a\nb\nc\nd\ne\n1\n2",
	} {
		var r trial
		err := r.run(t, files{"loop.ts": source, "data.json": "\ufeff" + `{"n":[1,null]}`, "prompt.md": "a\r\nb"})
		if got := r.log.String(); err != nil || got != want+"\n" {
			t.Errorf("%s\nlogged %q, want %q; %v", source, got, want, err)
		}
	}
}

func TestFailuresPointAtTheAuthorsLines(t *testing.T) {
	const library = "type T = 1;\n\nexport function boom(): T {\n  throw new RangeError('no');\n}\n"
	for source, wants := range map[string][]string{
		"import {boom} from './my lib/é';\n\nboom();":                    {"Uncaught RangeError: no\n    at boom (my lib/é.ts:4:13)\n    at loop.ts:3:"},
		"async function f() {\n await 1;\n (null as any).x }\nf()":       {"TypeError", "at f (loop.ts:3:"},
		"setTimeout(() => {\n throw new Error('late', {cause: 7}) }, 5)": {"late", "at loop.ts:2:12", "Caused by: 7"},
		"class Mine extends Error {}\nthrow new Mine('x'.repeat(1e5))":   {"Uncaught Error: xx", "at loop.ts:2:"},
		"throw {code: 1}":                                {"Uncaught { code: 1 }"},
		"await new Promise(() => {})":                    {"nothing will settle"},
		"\nfunction f(): number { return f() + 1 }\nf()": {"stack overflow", "at f (loop.ts:2:"},
		"\n\nconsole.log(/(?<a/)":                        {"SyntaxError", "loop.ts:3:"},
	} {
		fault, ok := errors.AsType[*vm.Fault](new(trial).run(t, files{"loop.ts": source, "my lib/é.ts": library}))
		if !ok || fault.Kind != vm.FaultTrap {
			t.Errorf("%s\nended with %v", source, fault)
			continue
		}
		for _, want := range wants {
			if !strings.Contains(fault.Log, want) || strings.Contains(fault.Log, "rssrun") {
				t.Errorf("%s\nlogged %.600q, want %q", source, fault.Log, want)
			}
		}
	}
}

func TestAnUncaughtRefusalKeepsItsCode(t *testing.T) {
	r := trial{reply: `{"ok":false,"error":{"code":"context_overflow","message":"too long"}}`}
	_ = r.run(t, files{"loop.ts": "import {main} from 'rssrun';\nmain.ask()"}) // this host refuses to finish, too
	want := `{"op":"run.finish","error":{"code":"context_overflow","message":"too long\n    at loop.ts:2:`
	if len(r.requests) != 2 || !strings.HasPrefix(r.requests[1], want) {
		t.Errorf("sent %q", r.requests)
	}
}

func TestRunawayScriptsMeetTheUsualLimits(t *testing.T) {
	for _, c := range []struct {
		source string
		limits vm.Limits
		want   vm.FaultKind
	}{
		{"for (;;) try { for (;;); } catch {}", vm.Limits{MaxTime: time.Second}, vm.FaultTime},
		{"for (;;) await 0", vm.Limits{MaxTime: time.Second}, vm.FaultTime},
		{"setTimeout(() => {}, Infinity)", vm.Limits{}, vm.FaultTime},
		{"for (const all = []; ; ) all.push(new Uint8Array(1 << 20))", vm.Limits{MaxMemory: 64 << 20}, vm.FaultMemory},
	} {
		r := trial{Guest: vm.Guest{Limits: c.limits}}
		err := r.run(t, files{"loop.ts": c.source})
		if fault, ok := errors.AsType[*vm.Fault](err); !ok || fault.Kind != c.want {
			t.Errorf("%s ended with %v, want %s", c.source, err, c.want)
		}
	}
}

func TestChanceAndTimeFollowTheSeed(t *testing.T) {
	sent := func(seed byte) []string {
		r := trial{Guest: vm.Guest{Seed: [32]byte{seed}}, reply: `{"ok":true}`}
		if err := r.run(t, files{"loop.ts": `import {emit} from "rssrun"; emit("x", [Math.random(), Date.now()])`}); err != nil {
			t.Fatal(err)
		}
		return r.requests
	}
	if first := sent(1); !slices.Equal(first, sent(1)) || slices.Equal(first, sent(2)) {
		t.Errorf("%q does not depend on the seed alone", first)
	}
}

func TestValuesCrossTheBridgeIntact(t *testing.T) {
	const value = `{"z":[1.5,-2,1e+21,true,null,{},[]],"__proto__":{"a":"é😀\n\"\\\u0000"}}`
	r := trial{reply: `{"ok":true,"input": ` + value + `}`}
	err := r.run(t, files{"loop.ts": `import {context, emit} from "rssrun"; emit("😀".slice(1), context().input)`})
	if want := `{"op":"event.emit","name":"` + "\ufffd" + `","value":` + value + `}`; err != nil || r.requests[1] != want {
		t.Errorf("sent %q; %v", r.requests, err)
	}
}

func TestTheLargestReplyFitsInTheDefaultMemory(t *testing.T) {
	r := trial{reply: `{"ok":true,"prompt":"` + strings.Repeat(`a line with é\n`, 1<<20) + `"}`}
	err := r.run(t, files{"loop.ts": `import {context} from "rssrun"; for (const _ of "abc") console.log(context().prompt.length >> 20)`})
	if err != nil || r.log.String() != "14\n14\n14\n" {
		t.Errorf("logged %.300q; %v", r.log.String(), err)
	}
}
