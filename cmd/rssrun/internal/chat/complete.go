package chat

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/internal/gitignore"
	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/textfile"
)

const (
	// A key waits for the listing. Past this many names, a file is still found by its folder.
	listedPaths    = 50_000
	offeredPaths   = 50
	maxIgnoreBytes = 4 << 20
)

var mentionPattern = lazyregexp.New(`(?:^|[\s(])(@(?:"[^"\n]*|"[^"\n]*/"|[^\s"]*))$`)

// A completer offers commands, and the files of a folder. It is safe for concurrent use.
type completer struct {
	mu    sync.Mutex
	dir   string
	paths []string // nil until they are needed; a folder's ends with a slash
}

// lookIn forgets the files that were listed, which a run or a command may have changed.
func (c *completer) lookIn(dir string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dir, c.paths = dir, nil
}

func (c *completer) complete(before string) (word string, choices []Choice) {
	if isCommand(before) {
		return completeCommand(before)
	}
	match := mentionPattern().FindStringSubmatch(before)
	if match == nil {
		return "", nil
	}
	for _, name := range c.find(strings.Trim(match[1][1:], `"`)) {
		value := name
		if strings.ContainsAny(name, ` '\`) {
			if value = `"` + name; !strings.HasSuffix(name, "/") {
				value += `"`
			}
		}
		choices = append(choices, newChoice("@"+value, name, ""))
	}
	return match[1], choices
}

func completeCommand(before string) (word string, choices []Choice) {
	name, word, hasArgument := strings.Cut(before, " ")
	if !hasArgument {
		for _, command := range commands() {
			if strings.HasPrefix(command.name, name) {
				choices = append(choices, newChoice(command.name, strings.TrimSpace(command.name+" "+command.arguments), command.help))
			}
		}
		return name, choices
	}
	command, _ := findCommand(name)
	for _, known := range command.words {
		if word != "" && strings.HasPrefix(known, word) {
			choices = append(choices, newChoice(known, known, ""))
		}
	}
	return word, choices
}

// find returns the paths that best fit what was typed: first those that it starts, as in a shell.
func (c *completer) find(typed string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	folder, start := path.Split(typed)
	entries, _ := os.ReadDir(conversation.PathIn(c.dir, folder)) // it may be no folder at all
	var found []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, start) && (start != "" || name[0] != '.') && isTypable(name) {
			if info, err := os.Stat(conversation.PathIn(c.dir, folder+name)); err == nil && info.IsDir() {
				name += "/"
			}
			if found = append(found, folder+name); len(found) == offeredPaths {
				break
			}
		}
	}
	if start == "" && len(found) > 0 || !filepath.IsLocal(typed) || typed[0] == '~' {
		return found
	}
	if c.paths == nil {
		c.paths = listPaths(c.dir)
	}
	for _, name := range rank(c.paths, typed) {
		if len(found) < offeredPaths && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	return found
}

// isTypable leaves out a name that could not stand in a prompt as it is.
func isTypable(name string) bool {
	return name == display.Text(name) && !strings.ContainsAny(name, "\"\t\n\uFFFD")
}

// rank keeps the paths that have the letters of a query in order, the closest and shortest first.
func rank(paths []string, query string) []string {
	query = strings.ToLower(query)
	var ranks [4][]string
	for _, name := range paths {
		switch lower := strings.ToLower(name); {
		case strings.HasPrefix(path.Base(lower), query):
			ranks[0] = append(ranks[0], name)
		case strings.Contains(path.Base(lower), query):
			ranks[1] = append(ranks[1], name)
		case strings.Contains(lower, query):
			ranks[2] = append(ranks[2], name)
		case hasInOrder(lower, query):
			ranks[3] = append(ranks[3], name)
		}
	}
	for i, names := range ranks {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		ranks[i] = names[:min(len(names), offeredPaths)]
	}
	return slices.Concat(ranks[:]...)
}

func hasInOrder(text, letters string) bool {
	for _, letter := range letters {
		var found bool
		if _, text, found = strings.Cut(text, string(letter)); !found {
			return false
		}
	}
	return true
}

// listPaths lists what git would not ignore, the shallowest first.
func listPaths(top string) []string {
	read := func(dir, file string) string {
		file = filepath.Join(dir, file)
		if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() { // a pipe would never end
			return ""
		}
		text, _ := textfile.Read(file, maxIgnoreBytes)
		return string(text)
	}
	type folder struct {
		path  string
		rules gitignore.Rules
	}
	outer, _ := gitignore.Outer(top, read)
	paths := []string{}
	for queue := []folder{{".", outer}}; len(queue) > 0 && len(paths) < listedPaths; queue = queue[1:] {
		dir := queue[0].path
		entries, _ := os.ReadDir(filepath.Join(top, dir))
		has := func(name string) bool {
			return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
		}
		rules := queue[0].rules.Within(dir, has, func(file string) string { return read(top, file) })
		for _, entry := range entries {
			switch name := path.Join(dir, entry.Name()); {
			case entry.Name() == ".git" || !isTypable(entry.Name()) || rules.Ignore(name, entry.IsDir()):
			case entry.IsDir():
				paths, queue = append(paths, name+"/"), append(queue, folder{name, rules})
			default:
				paths = append(paths, name)
			}
		}
	}
	return paths
}
