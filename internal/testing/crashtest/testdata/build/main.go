// Build turns each source file that follows a folder's name into Wasm in that folder.
// It is apart from the tests, whose drivers would otherwise link and start the compilers.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/rssrun/rssrun/programcache/source"
)

func main() {
	dir := os.Args[1]
	for _, file := range os.Args[2:] {
		wasm, err := source.Build(context.Background(), file, source.Options{CacheDir: filepath.Join(dir, "cache")})
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(file)+".wasm"), wasm, 0o600)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
