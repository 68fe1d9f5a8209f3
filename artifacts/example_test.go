package artifacts_test

import (
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/rssrun/rssrun/artifacts"
)

// Long output is cut to a preview for the model, and kept whole as an artifact.
func Example() {
	dir, err := os.MkdirTemp("", "artifacts-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	store, err := artifacts.Open(dir, artifacts.Quotas{})
	if err != nil {
		log.Panic(err)
	}
	scope := store.Scope("run-1")

	capture := scope.Capture(1024)
	fmt.Fprint(capture, strings.Repeat("a line of output\n", 1000))
	preview := capture.Close()
	fmt.Println("truncated:", preview.Truncated)

	reader, err := scope.Open(preview.Artifact)
	if err != nil {
		log.Panic(err)
	}
	defer reader.Close()
	whole, err := io.ReadAll(reader)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("stored:", len(whole), "bytes")
	// Output:
	// truncated: true
	// stored: 17000 bytes
}
