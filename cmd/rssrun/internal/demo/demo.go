// Package demo holds a small repository with a failing test, and a scripted
// model that fixes it.
package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"os"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/scriptfile"
	"github.com/rssrun/rssrun/provider/script"
)

// Prompt is the task that the script carries out.
const Prompt = "test.sh fails. Find out why and fix it."

//go:embed sample
var files embed.FS

//go:embed script.toml
var answers []byte

// Model returns the scripted model.
func Model() (*script.Provider, error) { return scriptfile.Parse("the demo's script", answers) }

// NewWorkspace copies the sample repository to a new temporary folder.
func NewWorkspace() (string, error) {
	sample, err := fs.Sub(files, "sample")
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "rssrun-demo-")
	if err == nil {
		err = os.CopyFS(dir, sample)
	}
	if err != nil {
		return "", fmt.Errorf("copy the sample repository: %w", err)
	}
	return dir, nil
}
