package files

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/tool"
)

// originKey is the note of which file an artifact is a backup of. Rules for that file hold for it too.
func originKey(artifact string) string { return "origin:" + artifact }

// planBackup names the artifact that will hold the file that a write replaces, if
// the run has not read it all, and words that for the report. The name is fixed
// before the write, so that it can be reported after a crash.
func (f *target) planBackup(call tool.Call, newText string) (artifact, report string, err error) {
	switch {
	case !f.exists() || f.readInFull():
		return "", "", nil
	case len(f.raw) == 0:
		return "", " It replaced an empty file.", nil
	case len(f.spans) > 0 && f.dropsSecret(newText):
		return "", "", tool.Errorf(tool.StaleRead, "%s was not overwritten: you have not read all of it, and it holds secrets that no backup can keep. "+
			"Read it first, or change it with patch", printable(f.path))
	}
	version := f.version
	if len(f.spans) > 0 { // the name is public, and a plain digest would confirm a guess at a secret
		version = f.redactor.Marker(version)
	}
	artifact = artifacts.Scheme + artifacts.IDFor(call.Key+"\x00"+f.path+"\x00"+version)
	what := plural(len(f.raw), "byte")
	if !f.binary() {
		what = fmt.Sprintf("%s (%s)", plural(countLines(f.text), "line"), what)
	}
	return artifact, fmt.Sprintf(" It replaced %s that you had not read in full. The old content is in %s.", what, artifact), nil
}

// dropsSecret reports whether the file has a secret that the new text lacks.
func (f *target) dropsSecret(newText string) bool {
	kept := findSecrets(f.redactor, newText).meaning
	return slices.ContainsFunc(f.spans, func(span redact.Span) bool { return kept[f.redactor.Marker(f.text[span.Start:span.End])] == "" })
}

// backUp stores the file durably.
func (t *toolset) backUp(f *target, artifact string) error {
	err := errors.New("this run has no artifacts")
	if t.Artifacts != nil {
		err = t.Artifacts.PutAs(artifact, f.redactedBytes())
	}
	if err == nil {
		return nil
	}
	code := tool.Failed
	if errors.Is(err, artifacts.ErrQuota) {
		code = tool.TooLarge
	}
	return tool.Errorf(code, "%s was not overwritten: you have not read all of it, and its old content could not be kept (%v). "+
		"Read it first, or change it with patch", printable(f.path), err)
}

// redactedBytes returns the file's own bytes, as far as hiding its secrets allows.
func (f *target) redactedBytes() []byte {
	switch {
	case f.redactor == nil || len(f.spans) == 0 && !f.binary():
		return f.raw
	case !f.binary() && (f.wide() || f.crOnly):
		return f.appendEncoded([]byte(f.mark), f.shown)
	}
	return []byte(f.mark + f.redactor.String(string(f.raw[len(f.mark):])))
}
