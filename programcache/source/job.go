package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/vm"
)

const maxBuildTime = 15 * time.Minute

// A job is one build, in a private folder. Its tools can write there and in
// its cache, and nowhere else.
type job struct {
	source *snapshot
	top    string // the copy of the snapshot
	dir    string // the program's folder in the copy, where commands start
	out    string // an empty folder beside the copy
	cache  string // lasts from one build to the next

	folder   string
	original string // what top is a copy of
	cacheKey string
	options  Options
}

func runJob(ctx context.Context, s *snapshot, c *cache, folder string, options Options) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxBuildTime, fmt.Errorf("the build took longer than %s", maxBuildTime))
	defer cancel()
	j := &job{
		source: s, folder: folder, top: filepath.Join(folder, "src"), out: filepath.Join(folder, "out"),
		original: s.top(), cacheKey: s.language.name, options: options,
	}
	j.dir = j.copyOf(s.dir)
	if !s.language.runsNoSource {
		j.cacheKey += " " + filepath.Join(s.dir, s.file)
	}
	var release func()
	var err error
	// One build's script must not write in the cache while another's fetch reads it.
	if j.cache, release, err = c.share(ctx, grants.CacheName(j.cacheKey), !s.language.runsNoSource); err != nil {
		return nil, err
	}
	defer release()

	if err := errors.Join(os.MkdirAll(j.dir, 0o700), os.Mkdir(j.out, 0o700)); err != nil {
		return nil, err
	}
	if err := writeFiles(j.top, s.relativeTo(j.original), 0o700); err != nil { // modes are not in the digest, so any file may be a script
		return nil, err
	}
	return s.language.build(ctx, j)
}

// copyOf returns where one of the author's paths is in the copy.
func (j *job) copyOf(path string) string {
	return filepath.Join(j.top, strings.TrimPrefix(path, j.original))
}

// read returns a file that the build left in its folder.
func (j *job) read(path string) ([]byte, error) {
	root, err := fsconfine.Open(j.folder) // a build script may have left a link or a FIFO
	if err != nil {
		return nil, err
	}
	defer root.Close()
	resolved, err := root.Resolve(path)
	if err != nil {
		return nil, unreadable("the build's "+filepath.Base(path), err)
	}
	file, err := root.OpenFile(resolved)
	if err != nil {
		return nil, unreadable("the build's "+filepath.Base(path), err)
	}
	defer file.Close()
	if file.Info.Size() > vm.MaxModuleSize {
		return nil, fmt.Errorf("the build's %s is too large: the limit is %d MiB", filepath.Base(path), vm.MaxModuleSize>>20)
	}
	return io.ReadAll(file)
}

// restorePaths turns the paths in a compiler's message into the author's own.
func (j *job) restorePaths(message string) string {
	position := regexp.MustCompile(`[^\s:'"(),]+\.\w+[:(]\d`)
	message = position.ReplaceAllStringFunc(message, func(found string) string {
		name, rest := found[:len(found)-2], found[len(found)-2:]
		path := filepath.Join(j.source.dir, name)
		if _, ours := j.source.files[path]; ours && !filepath.IsAbs(name) {
			return path + rest
		}
		return found
	})
	return strings.ReplaceAll(message, j.top, strings.TrimSuffix(j.original, string(filepath.Separator)))
}
