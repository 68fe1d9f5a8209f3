package chat

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	ctrlC, ctrlD, ctrlL, escape = "\x03", "\x04", "\x0c", "\x1b"

	enter    = "\r"
	altEnter = escape + enter

	pasteOn, pasteOff    = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
)

// A key is one press, or else all of a paste.
type key struct {
	text   string
	pasted bool
}

// A keyReader splits what a terminal sends into keys.
type keyReader struct {
	source      *bufio.Reader
	afterReturn bool
}

func (k *keyReader) read() (key, error) {
	r, _, err := k.source.ReadRune()
	afterReturn := k.afterReturn
	k.afterReturn = r == '\r'
	switch {
	case err != nil:
		return key{}, err
	case r == '\n' && afterReturn, r == utf8.RuneError:
		return key{}, nil
	case r == '\n':
		return key{text: enter}, nil
	case string(r) != escape || k.source.Buffered() == 0: // a sequence comes all at once
		return key{text: string(r)}, nil
	}
	sequence, err := k.readSequence()
	if sequence == pasteStart {
		return k.readPaste()
	}
	return key{text: sequence}, err
}

func (k *keyReader) readSequence() (string, error) {
	kind, _, err := k.source.ReadRune()
	sequence := escape + string(kind)
	for more := kind == '[' || kind == 'O'; more && err == nil; {
		var b byte
		b, err = k.source.ReadByte()
		sequence += string(rune(b))
		more = b >= ' ' && b < '@'
	}
	return sequence, err
}

func (k *keyReader) readPaste() (key, error) {
	var text []byte
	for !bytes.HasSuffix(text, []byte(pasteEnd)) {
		piece, err := k.source.ReadBytes('~')
		if err != nil {
			return key{}, io.ErrUnexpectedEOF
		}
		text = append(text, piece...)
	}
	pasted := strings.ToValidUTF8(strings.TrimSuffix(string(text), pasteEnd), "\uFFFD")
	return key{text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted), pasted: true}, nil
}

// spelling returns a key as the line editor knows it: terminals differ.
func spelling(text string) string {
	switch text {
	case "\x1b[1~", "\x1b[7~":
		return "\x1b[H"
	case "\x1b[4~", "\x1b[8~":
		return "\x1b[F"
	case "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\x1bOH", "\x1bOF":
		return "\x1b[" + text[2:]
	case "\x1bb", "\x1b[1;5D", "\x1b[1;3D":
		return "\x1b[1;3D"
	case "\x1bf", "\x1b[1;5C", "\x1b[1;3C":
		return "\x1b[1;3C"
	case "\x1b\x7f":
		return "\x17"
	case "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[H", "\x1b[F", "\x1b[3~":
		return text
	case altEnter:
		return lineBreak
	}
	if strings.HasPrefix(text, escape) {
		return "" // the editor would swallow what follows a sequence that it does not know
	}
	return text
}
