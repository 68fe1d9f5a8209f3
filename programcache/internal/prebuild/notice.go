package prebuild

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// A Notice gathers the licences of what a generator packs. Commit it under a name that ends
// in .notice: scripts/release puts every such file into the archives.
type Notice struct{ bytes.Buffer }

// Add appends a work's name and version, and its licence.
func (n *Notice) Add(work string, licence []byte) {
	fmt.Fprintf(n, "======== %s ========\n\n%s\n\n", work, bytes.TrimSpace(licence))
}

// AddFiles is [Notice.Add] for a licence in one or more files.
func (n *Notice) AddFiles(work string, files ...string) error {
	if len(files) == 0 {
		return fmt.Errorf("%s has no licence file", work)
	}
	var texts [][]byte
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return fmt.Errorf("read the licence of %s: %w", work, err)
		}
		texts = append(texts, bytes.TrimSpace(text))
	}
	n.Add(work, bytes.Join(texts, []byte("\n\n")))
	return nil
}

// LicenceFiles lists the licences and notices at the top of a folder.
func LicenceFiles(dir string) []string {
	named := regexp.MustCompile(`(?i)^([a-z0-9]+[-_])*(licen[sc]e|copying|copyright|notice|patents|unlicense)`)
	code := regexp.MustCompile(`\.(go|[cm]?[jt]s)$`)
	entries, _ := os.ReadDir(dir)
	var files []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && named.MatchString(name) && !code.MatchString(name) {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

// AddCLibrary appends the licences of what [CC] links into every program.
func (n *Notice) AddCLibrary() error {
	zig, err := Zig()
	if err != nil {
		return err
	}
	for _, work := range [][2]string{
		{"the runtime library", "LICENSE"},
		{"wasi-libc", "lib/libc/wasi/LICENSE"},
		{"wasi-libc's MIT licence", "lib/libc/wasi/LICENSE-MIT"},
		{"cloudlibc", "lib/libc/wasi/libc-bottom-half/cloudlibc/LICENSE"},
		{"musl", "lib/libc/musl/COPYRIGHT"},
	} {
		if err := n.AddFiles(work[0]+", from Zig "+ZigVersion, filepath.Join(filepath.Dir(zig), work[1])); err != nil {
			return err
		}
	}
	return nil
}
