// Package media turns files and bytes into checked parts of a message: images,
// PDFs and attached text. The parts suit a task's attachments and a tool's result.
//
// A file is known by its content, whatever its name. An image comes out upright,
// as PNG or JPEG, and within the limits of every protocol, so that one stored
// copy serves whichever model a conversation moves to.
package media

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/internal/textfile"
	"github.com/rssrun/rssrun/provider"
)

// The limits on what is taken in.
const (
	// MaxFileBytes bounds an image before it is scaled. Nothing larger need be read.
	MaxFileBytes = 64 << 20
	// MaxPDFBytes leaves room, after base64, in a request of 32 MB.
	MaxPDFBytes = 20 << 20
	// MaxPDFPages is the most that every vendor takes in a request.
	MaxPDFPages = 100

	maxTextBytes = 16 << 20
)

// The errors that callers tell apart, with [errors.Is].
var (
	// ErrUnsupported says that the content is of no format that a model can be shown.
	ErrUnsupported = errors.New("not a PNG, JPEG, GIF or WebP image, or a PDF")
	// ErrTooLarge says that the content has too many bytes, pixels or pages.
	ErrTooLarge = errors.New("too large")
)

// Detect reports whether content that starts with head claims to be an image or a
// PDF that [New] takes. The first 2 KiB are enough.
func Detect(head []byte) bool { return formatOf(head) != nil || isPDF(head) }

// New returns an image or a PDF as a part, whose Text describes it in words. The
// name is for that description and for errors. The part may share data.
//
// It fails with [ErrUnsupported] on any other content, with [ErrTooLarge], and
// on a file that is damaged or encrypted.
func New(name string, data []byte) (part provider.Part, err error) {
	var description string
	switch format := formatOf(data); {
	case format != nil:
		part.Kind = provider.Image
		part.Media, description, err = fitImage(format, data)
	case isPDF(data):
		part.Kind = provider.Document
		part.Media, description, err = checkPDF(data)
	default:
		err = ErrUnsupported
	}
	if err != nil {
		return provider.Part{}, fmt.Errorf("%.200q is %w", name, err)
	}
	part.Media.Digest, part.Media.Size = Digest(part.Media.Data), len(part.Media.Data)
	part.Name, part.Text = fmt.Sprintf("%.200s", strings.ToValidUTF8(name, "\uFFFD")), fmt.Sprintf("[%.200q: %s]", name, description)
	return part, nil
}

// Digest returns what [provider.Media.Digest] is for some data.
func Digest(data []byte) string {
	digest := blake3.Sum256(data)
	return hex.EncodeToString(digest[:])
}

// Attachment is [New], but also takes text: UTF-8, or UTF-16 with a byte-order
// mark. That becomes a text part, in a fence under its name.
func Attachment(name string, data []byte) (provider.Part, error) {
	if Detect(data) {
		return New(name, data)
	}
	if len(data) == 0 {
		return provider.Part{}, fmt.Errorf("%.200q is empty", name)
	}
	text, err := textfile.ReadAll(name, bytes.NewReader(data), maxTextBytes)
	if err != nil && len(data) > maxTextBytes {
		return provider.Part{}, fmt.Errorf("%.200q is %w: text may be %d MiB at most; put it in the workspace, and name it in the prompt", name, ErrTooLarge, maxTextBytes>>20)
	} else if err != nil {
		return provider.Part{}, fmt.Errorf("%.200q is %w, nor text in UTF-8 or UTF-16; convert it to one of those", name, ErrUnsupported)
	}
	longest := 2
	for run := range bytes.FieldsFuncSeq(text, func(c rune) bool { return c != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return provider.Part{
		Kind: provider.Text, Name: strings.ToValidUTF8(name, "\uFFFD"),
		Text: fmt.Sprintf("Attached file %q:\n%s\n%s\n%[2]s", name, fence, bytes.TrimSuffix(text, []byte("\n"))),
	}, nil
}

// ReadFile is [Attachment] for the file at path. It applies no rule of a workspace,
// so the path must be the user's own choice.
func ReadFile(path string) (provider.Part, error) {
	file, err := os.Open(path)
	if err != nil {
		return provider.Part{}, err
	}
	defer file.Close()
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		return provider.Part{}, fmt.Errorf("%.200q is %w", path, errFileSize())
	}
	if _, err := data.ReadFrom(io.LimitReader(file, MaxFileBytes+1)); err != nil {
		return provider.Part{}, err
	}
	return Attachment(path, data.Bytes())
}

func errFileSize() error {
	return fmt.Errorf("%w: a file may be %d MiB at most; make a smaller copy", ErrTooLarge, MaxFileBytes>>20)
}
