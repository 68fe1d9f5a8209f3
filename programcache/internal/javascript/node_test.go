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
