package chat

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

// A word is quoted, or has its spaces escaped, as terminals write a file that is dragged in. Prose is no
// line for a shell: an apostrophe within a word quotes nothing, and nor does a quote that is never closed.
var wordPattern = lazyregexp.New(`\(?@?(?:'(?:'\\''|[^'\n])+'|"[^"\n]+"|(?:\\.|\S)+)`)

var escapePattern = lazyregexp.New(`\\(.)`)

// splitWords returns the words of a text without their quotes and escapes.
func splitWords(text string) (words []string) {
	for _, word := range wordPattern().FindAllString(text, -1) {
		word, mentioned := strings.CutPrefix(strings.TrimPrefix(word, "("), "@")
		switch last := len(word) - 1; {
		case last > 0 && word[0] == '\'' && word[last] == '\'':
			word = strings.ReplaceAll(word[1:last], `'\''`, "'")
		case last > 0 && word[0] == '"' && word[last] == '"':
			word = word[1:last]
		case runtime.GOOS != "windows":
			word = escapePattern().ReplaceAllString(word, "$1")
		}
		if mentioned {
			word = "@" + word
		}
		words = append(words, word)
	}
	return words
}

// A mention is a file that a prompt names.
type mention struct {
	path string
	// meant is false for an image that may only be spoken of, as in "delete logo.png".
	meant bool
}

// mentionsIn returns the files that go with a prompt: any after an @, an image by its path, and a PDF by its whole path.
func mentionsIn(text, dir string) (mentions []mention) {
	for _, word := range splitWords(text) {
		name, mentioned := strings.CutPrefix(word, "@")
		if address, err := url.Parse(name); err == nil && address.Scheme == "file" && (address.Host == "" || address.Host == "localhost") {
			name = address.Path
		}
		for _, name := range []string{name, strings.TrimRight(name, ".,;:!?)"), strings.TrimRight(strings.TrimSuffix(name, "'s"), ".,;:!?)")} {
			kind := strings.ToLower(filepath.Ext(name))
			meant := mentioned || filepath.IsAbs(name) || strings.HasPrefix(name, "~/")
			if !mentioned && !slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, kind) && (kind != ".pdf" || !meant) {
				continue
			}
			path := conversation.PathIn(dir, name)
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				continue
			}
			if !slices.ContainsFunc(mentions, func(m mention) bool { return m.path == path }) {
				mentions = append(mentions, mention{path, meant})
			}
			break
		}
	}
	return mentions
}

// attachments reads the files that a prompt names, and says which they are.
func (c *chat) attachments(text string) (parts []provider.Part, err error) {
	var notes []string
	for _, file := range mentionsIn(text, c.folder()) {
		part, err := media.ReadFile(file.path)
		if err != nil && file.meant {
			return nil, err
		} else if err != nil {
			c.screen.Warn("not attached: " + err.Error())
			continue
		}
		name := file.path
		if inside, err := filepath.Rel(c.folder(), name); err == nil && filepath.IsLocal(inside) {
			name = inside
		}
		parts, notes = append(parts, part), append(notes, display.Path(name))
	}
	if len(notes) > 0 {
		c.screen.Note("attached %s", strings.Join(notes, ", "))
	}
	return parts, nil
}
