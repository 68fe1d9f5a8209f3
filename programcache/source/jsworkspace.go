package source

import (
	"encoding/json"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// scriptWorkspace returns the root of the pnpm, npm or Yarn workspace that lists the package
// in dir as a member, or "". Its packages are installed there, and linked to from dir.
func scriptWorkspace(dir string) string {
	if !holds(dir, "package.json") {
		return ""
	}
	for root := dir; filepath.Dir(root) != root; {
		root = filepath.Dir(root)
		if member, err := filepath.Rel(root, dir); err == nil && isMember(workspacePatterns(root), filepath.ToSlash(member)) {
			return root
		}
	}
	return ""
}

// workspacePatterns is empty for files that are damaged, as they may be another project's.
func workspacePatterns(root string) []string {
	var list struct{ Packages []string }
	if yaml.Unmarshal(readManifest(root, "pnpm-workspace.yaml"), &list) == nil && len(list.Packages) > 0 {
		return list.Packages
	}
	var manifest struct{ Workspaces json.RawMessage }
	if json.Unmarshal(readManifest(root, "package.json"), &manifest) == nil && json.Unmarshal(manifest.Workspaces, &list.Packages) != nil {
		_ = json.Unmarshal(manifest.Workspaces, &list) // Yarn's longer form
	}
	return list.Packages
}

func readManifest(dir, name string) []byte {
	name = filepath.Join(dir, name)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 1<<20))
	return content
}

func isMember(patterns []string, member string) bool {
	listed := false
	for _, pattern := range patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if matches, _ := doublestar.Match(path.Clean(pattern), member); matches && excludes {
			return false
		} else if matches {
			listed = true
		}
	}
	return listed
}
