package javascript

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// ownModule returns our file for one of the modules that agents commonly begin with, or "".
// Packages get none of them, since a name that ours lacks would fail the build.
func ownModule(args api.OnResolveArgs) string {
	if strings.Contains(args.Importer, "node_modules/") {
		return ""
	}
	switch name := strings.TrimPrefix(args.Path, "node:"); name {
	case "path", "crypto", "dotenv":
		return modulesDir + name + ".ts"
	case "path/posix":
		return modulesDir + "path.ts"
	case "timers/promises":
		return modulesDir + "timers.ts"
	case "dotenv/config", "dotenv/config.js":
		return modulesDir + "dotenv-config.ts"
	}
	return ""
}

// standIn returns the code that takes the place of an import that failed to resolve,
// or "" if the build must fail. What a loop never reaches must not stop it.
func (b bundler) standIn(args api.OnResolveArgs, failure error) string {
	name, _ := json.Marshal(args.Path)
	ofNode, inPackage := errors.Is(failure, errNode), strings.Contains(args.Importer, "node_modules/")
	optional := args.Kind == api.ResolveJSRequireCall || args.Kind == api.ResolveJSDynamicImport
	switch {
	case errors.Is(failure, errLeftOut):
		return "module.exports = {}"
	case ofNode && strings.TrimPrefix(args.Path, "node:") == "process":
		return "module.exports = process"
	case ofNode && inPackage && (!optional || b.requiresAtTop(args)):
		return fmt.Sprintf("module.exports = __rssrun.missingModule(%s)", name)
	case optional && (ofNode || inPackage):
		// The error is how code finds out what it must do without.
		message, _ := json.Marshal(fmt.Sprintf("cannot import %s: %s", name, reason(failure)))
		return fmt.Sprintf(`throw Object.assign(new Error(%s), {code: "MODULE_NOT_FOUND"})`, message)
	}
	return ""
}

// requiresAtTop reports whether a file requires a module in a declaration that is not
// indented. That is CommonJS's plain import, and no attempt whose failure is expected.
func (b bundler) requiresAtTop(args api.OnResolveArgs) bool {
	text, _ := readText(b.tree, args.Importer)
	declaration := `(?m)^(var|let|const) [^\n;()]*= *(\w+\()?require\(["']` + regexp.QuoteMeta(args.Path) + `["']\)`
	declared, _ := regexp.Match(declaration, text)
	return declared
}

// reason leaves out other failures' words, which may name the host's folders.
func reason(failure error) string {
	if errors.Is(failure, errNode) {
		return errNode.Error()
	}
	return "it was not found in the loop's folder"
}

func loadStandIn(args api.OnLoadArgs) (api.OnLoadResult, error) {
	// The mention of module makes it CommonJS, which runs only when it is reached.
	return api.OnLoadResult{Contents: new("module;" + args.Path), Loader: api.LoaderJS}, nil
}
