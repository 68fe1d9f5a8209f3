package grants

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// CacheName is the folder in [Options.CacheDir] that holds a workspace's build cache.
func CacheName(workspace string) string {
	digest := sha256.Sum256([]byte(workspace))
	return hex.EncodeToString(digest[:12])
}

// openCache makes the workspace's build cache, and marks it as used. Commands
// write there, so the host touches its contents only through an [os.Root].
func (p *plan) openCache() error {
	p.cache = filepath.Join(p.scratch.dir, "cache")
	if p.options.CacheDir != "" {
		p.cache = filepath.Join(realpath.Of(p.options.CacheDir), CacheName(cmp.Or(p.options.CacheKey, p.options.Workspace)))
	}
	if err := os.MkdirAll(p.cache, 0o700); err != nil {
		return err
	}
	// A command may have taken the folder's permissions away.
	if err := os.Chmod(p.cache, 0o700); err != nil {
		return err
	}
	p.lockCache()
	return os.Chtimes(p.cache, time.Time{}, time.Now())
}

// redirectCaches points programs at the private folders.
func (p *plan) redirectCaches() {
	p.env.unset("XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME YARN_CACHE_FOLDER PRE_COMMIT_HOME COREPACK_HOME NPM_CONFIG_CACHE")
	p.env["HOME"], p.env["TMPDIR"] = p.scratch.home, p.scratch.temp
	p.env["TMP"], p.env["TEMP"] = p.scratch.temp, p.scratch.temp
	for name, folder := range map[string]string{
		"XDG_CACHE_HOME":   "xdg",
		"GOCACHE":          "go-build",
		"GOPATH":           "go",
		"GOMODCACHE":       "go/pkg/mod",
		"CARGO_HOME":       "cargo",
		"npm_config_cache": "npm",
		"PIP_CACHE_DIR":    "pip",
		"UV_CACHE_DIR":     "uv",
		"CONDA_PKGS_DIRS":  "conda",
		"GRADLE_USER_HOME": "gradle",
		"DENO_DIR":         "deno",
		"NUGET_PACKAGES":   "nuget",
		"CCACHE_DIR":       "ccache",

		"BUN_INSTALL_CACHE_DIR": "bun",
	} {
		p.env[name] = filepath.Join(p.cache, folder)
	}
	// Maven splits this variable at spaces, and knows no quotes.
	if !strings.Contains(p.cache, " ") {
		p.env.extend("MAVEN_OPTS", "-Dmaven.repo.local="+filepath.Join(p.cache, "maven"))
	}
	if target := p.env["CARGO_TARGET_DIR"]; filepath.IsAbs(target) && p.access(realpath.Of(target)) != writable {
		p.env["CARGO_TARGET_DIR"] = filepath.Join(p.cache, "cargo-target")
	}
	if !p.options.Network {
		// A proxy is out of reach, and would take requests meant for the private loopback.
		p.env.unset("HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy")
	}
}
