// Generate rebuilds the JavaScript engine, and each of its parts, if its source has changed.
// With -check it writes nothing, and fails instead. It runs in programcache/internal/javascript.
//
// The engine takes cargo and pip, to download its source and a C compiler. A part takes npm.
package main

import (
	"embed"
	"flag"
	"fmt"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/programcache/internal/prebuild"
)

const (
	pkg       = "./programcache/internal/javascript"
	sourceDir = "../../../agentscripts/js"
)

//go:embed engine.go parts.go
var recipes embed.FS

func main() {
	unpack := flag.String("unpack", "", "only unpack the engine's upstream source into this `folder`, as for a linter")
	prebuild.Main(func(check bool) error {
		if *unpack != "" {
			return unpackUpstream(*unpack)
		}
		if err := refreshEngine(check); err != nil {
			return err
		}
		return refreshParts(check)
	})
}

// digest covers source files, and the file of this program that says how they are built.
func digest(recipe string, files []string) (string, error) {
	steps, err := recipes.ReadFile(recipe)
	if err != nil {
		return "", err
	}
	sources, err := prebuild.SourceDigest(files)
	return fmt.Sprintf("%x", blake3.Sum256(append(steps, sources...))), err
}
