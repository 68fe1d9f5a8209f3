// Package mediastore keeps a conversation's images and PDFs as artifacts that are named by their
// digests. So the journal holds only references, and the content lasts as long as a run needs it.
package mediastore

import (
	"errors"
	"fmt"
	"io"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

func artifactOf(content *provider.Media) string {
	return artifacts.Scheme + artifacts.IDFor("media "+content.Digest)
}

// Admit checks an image or a PDF that comes from outside. It returns the part as the
// journal holds it, and the content for [Put].
func Admit(given provider.Part, redactor *redact.Redactor) (part provider.Part, content *provider.Media, err error) {
	if given.Media == nil || len(given.Media.Data) == 0 {
		return part, nil, errors.New("an image or a PDF has no data: make its part with package media")
	}
	if given.Media.Digest != media.Digest(given.Media.Data) { // package media has not seen it
		if given, err = media.New(given.Name, given.Media.Data); err != nil {
			return part, nil, err
		}
	}
	if raw := string(given.Media.Data); redactor.Known(raw) != raw {
		return part, nil, fmt.Errorf("%q holds a secret, which cannot be redacted in such a file", redactor.String(given.Name))
	}
	reference := *given.Media
	reference.Data = nil
	return provider.Part{
		Kind: given.Kind, Name: redactor.String(given.Name), Media: &reference,
		Text: redactor.String(given.Text) + " (" + artifactOf(&reference) + ")",
	}, given.Media, nil
}

// Put stores content durably, unless the run or one before it has done so.
func Put(scope *artifacts.Scope, content *provider.Media) error {
	if _, err := Load(scope, content); err == nil {
		return nil
	}
	return scope.PutAs(artifactOf(content), content.Data)
}

// Load returns the data that a part refers to.
func Load(scope *artifacts.Scope, reference *provider.Media) ([]byte, error) {
	reader, err := scope.Open(artifactOf(reference))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data := make([]byte, min(reader.Size(), media.MaxFileBytes))
	if _, err := io.ReadFull(reader, data); err != nil {
		return nil, err
	}
	if media.Digest(data) != reference.Digest {
		return nil, fmt.Errorf("%s is damaged", artifactOf(reference))
	}
	return data, nil
}
