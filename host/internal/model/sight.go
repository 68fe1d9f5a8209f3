package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

// maxMedia is the most images that Anthropic takes in a request.
const maxMedia = 100

// A sight is what one model can be shown, by the catalog and then by its server's answers.
// It is not journaled: a resumed run finds out again, at the cost of a refused request.
type sight struct {
	blind    map[provider.PartKind]bool
	refused  map[string]bool // by digest
	accepted map[string]provider.PartKind
	most     int // images and PDFs in one request
}

// sightOf assumes that a model which the catalog does not list can see.
func (c *Caller) sightOf(model string) *sight {
	if c.sights[model] == nil {
		listed, known := catalog.Find(c.Log.State.Settings.Service, model)
		if c.sights == nil {
			c.sights = map[string]*sight{}
		}
		c.sights[model] = &sight{
			blind:   map[provider.PartKind]bool{provider.Image: known && !listed.Images, provider.Document: known && !listed.PDF},
			refused: map[string]bool{}, accepted: map[string]provider.PartKind{}, most: maxMedia,
		}
	}
	return c.sights[model]
}

func (s *sight) accept(sent []provider.Part) {
	for _, part := range sent {
		s.accepted[part.Media.Digest] = part.Kind
	}
}

var (
	mediaWording   = lazyregexp.New(`image|vision|multi-?modal|\bpdf|document|input_file|file_data`)
	refusalWording = lazyregexp.New(`support|missing data|(failed|unable) to (process|load|decode)|invalid`)
	pdfWording     = lazyregexp.New(`pdf|document|file`)
	badFileWording = lazyregexp.New(`process|decode|corrupt|not valid|valid image|invalid image|too (small|large)|dimension|pixels|password|safety|policy`)
	countWording   = lazyregexp.New(`(?:at most|up to|maximum(?: of| is)?|more than|limit of|max) ([1-9]\d{0,2}) image|too many images|number of images`)
)

// learn takes a failure as a refusal of some of the images and PDFs that were sent, and
// reports whether a request with fewer is worth trying. Servers word that in so many ways
// that any bad request counts. If the fault lies elsewhere, the call fails anyway.
func (s *sight) learn(failure *provider.Error, sent []provider.Part) bool {
	text := strings.ToLower(failure.Message)
	// llama.cpp and Ollama refuse with status 500, which passes for an overload.
	named := failure.Kind == provider.Overloaded && mediaWording().MatchString(text) && refusalWording().MatchString(text)
	if len(sent) == 0 || failure.Kind != provider.BadRequest && !named {
		return false
	}
	if count := countWording().FindStringSubmatch(text); count != nil && len(sent) > 1 {
		if s.most, _ = strconv.Atoi(count[1]); s.most == 0 || s.most >= len(sent) {
			s.most = len(sent) / 2
		}
		return true
	}
	suspects := slices.DeleteFunc(slices.Clone(sent), func(part provider.Part) bool { return s.accepted[part.Media.Digest] != "" })
	if len(suspects) == 0 {
		suspects = sent
	}
	has := func(kind provider.PartKind) bool {
		return slices.ContainsFunc(suspects, func(part provider.Part) bool { return part.Kind == kind })
	}
	kind := provider.Image
	if has(provider.Document) && (!has(provider.Image) || !strings.Contains(text, "image") || pdfWording().MatchString(text)) {
		kind = provider.Document // fewer servers take those
	}
	if !badFileWording().MatchString(text) && !slices.Contains(slices.Collect(maps.Values(s.accepted)), kind) {
		s.blind[kind] = true
		return true
	}
	for _, part := range suspects {
		if part.Kind == kind {
			s.refused[part.Media.Digest] = true
		}
	}
	return true
}

// obstacle says why the model cannot be shown a part, if it cannot.
func (s *sight) obstacle(part provider.Part) string {
	switch {
	case s.blind[part.Kind] && part.Kind == provider.Image:
		return "the model takes no images"
	case s.blind[part.Kind]:
		return "the model takes no PDFs, but a command such as pdftotext can extract the text"
	case s.refused[part.Media.Digest]:
		return "the model's server refused it"
	}
	return ""
}

func notShownWarning(model string, part provider.Part, reason string) string {
	return fmt.Sprintf("%s got only a description of %q: %s", model, part.Name, reason)
}
