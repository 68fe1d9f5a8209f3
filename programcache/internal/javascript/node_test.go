package javascript

import (
	"errors"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/vm"
)

func TestWhatNodeHasAndALoopLacksThrowsOnlyWhenUsed(t *testing.T) {
	tree := files{
		"node_modules/p/index.js": `import fs, {promises} from "node:fs"; import * as os from "os"; import {EventEmitter} from "events"
			import {env} from "node:process"
			class Mine extends EventEmitter {}
			export const uses = [() => fs.readFileSync("a"), () => promises.readFile("a"), () => "a" + os.EOL, () => new Mine(),
				() => import("absent"), () => require("child_process"), () => { throw Error(JSON.stringify(env)) }]`,
		"node_modules/p/old.js": "const {join} = require('path')\nexports.use = () => join('a')",
		"loop.ts": `import {uses} from "p"; import {use as old} from "p/old"
			for (const use of [...uses, () => import("node:net"), old]) try { await use() } catch (error) { console.log(error.message) }`,
	}
	var r trial
	err := r.run(t, tree)
	lines := strings.Split(r.log.String(), "\n")
	for i, want := range []string{
		"readFileSync is not available", "node:fs.promises.readFile is not", "os.EOL is not", "events.EventEmitter is not",
		`cannot import "absent"`, `cannot import "child_process": a loop has no Node.js`, "{", `cannot import "node:net"`, "path.join is not",
	} {
		if err != nil || i >= len(lines) || !strings.Contains(lines[i], want) {
			t.Fatalf("logged %q, want %q in line %d; %v", lines, want, i, err)
		}
	}
}

func TestTheModulesThatAgentsBeginWithWork(t *testing.T) {
	var r trial
	err := r.run(t, files{".env": "A=b", "loop.ts": `import "dotenv/config"
		import path, {join} from "node:path"; import {createHash, randomUUID} from "crypto"; import {setTimeout as sleep} from "node:timers/promises"
		console.log(join("a", "../..", "b/"), path.relative("/a/b", "/a/c.d"), path.extname("a.tar.gz"), path.dirname("/a/b/"), process.env.A)
		console.log(createHash("sha256").update("a").update(new Uint8Array([98, 99])).digest("hex").slice(0, 8), randomUUID().length, await sleep(5, "up"))`})
	if want := "--input\n../b/ ../c.d .gz /a undefined\nba7816bf 36 up\n"; err != nil || !strings.HasSuffix(r.log.String(), want) {
		t.Errorf("logged %q, want %q; %v", r.log.String(), want, err)
	}
}

func TestAProcessEndsWithItsStatus(t *testing.T) {
	for source, want := range map[string]struct {
		log    string
		failed bool
	}{
		`setTimeout(console.log, 1, "late"); process.stdout.write("a"); try { process.exit() } finally { console.log("b") }`: {"a", false},
		`process.nextTick(console.log, process.env.HOME, process.versions.node)`:                                             {"undefined undefined\n", false},
		`process.exit(3)`: {"the loop exited with code 3\n", true},
		`process.exitCode = 2; setTimeout(console.log, 1, "late")`: {"late\nthe loop exited with code 2\n", true},
	} {
		var r trial
		_, failed := errors.AsType[*vm.Fault](r.run(t, files{"loop.ts": source}))
		if r.log.String() != want.log || failed != want.failed {
			t.Errorf("%s\nlogged %q, and failed: %v", source, r.log.String(), failed)
		}
	}
}
