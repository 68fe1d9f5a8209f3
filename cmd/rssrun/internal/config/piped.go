package config

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rssrun/rssrun/internal/textfile"
)

// Parents often leave a pipe open that they never write to or close, so only a command in a pipeline is awaited for ever.
const (
	noticeDelay   = 2 * time.Second
	firstByteWait = 5 * time.Second  // for the first byte
	idleWait      = 15 * time.Second // for each later one
	totalWait     = 5 * time.Minute
)

const readBytes = 64 << 10

// Piped is what came on standard input.
type Piped struct {
	Text string
	// Unfinished means that the input had not ended when the wait did.
	Unfinished bool
	Warnings   []string
}

// ReadPiped reads standard input to its end, or until it has waited too long.
// It calls waiting once, if the end does not come at once.
func ReadPiped(stdin io.Reader, waiting func()) (piped Piped, err error) {
	const remedy = "to wait for a slow command, save its output to a file and pass that with <FILE"
	raw, gaveUp, err := collect(stdin, waiting)
	switch {
	case err != nil && len(raw) == 0:
		return Piped{Warnings: []string{fmt.Sprintf("standard input cannot be read, so the run starts without it: %v", err)}}, nil
	case err != nil:
		return piped, fmt.Errorf("read standard input: %w", err)
	case gaveUp != "" && len(raw) == 0:
		piped.Warnings = []string{"standard input " + gaveUp + ", so the run starts without it; </dev/null skips this wait; " + remedy}
	case gaveUp != "":
		piped.Unfinished = true
		piped.Warnings = []string{fmt.Sprintf("standard input %s, so the run starts with its first %d bytes only; %s", gaveUp, len(raw), remedy)}
	}
	err = piped.decode(raw)
	return piped, err
}

// collect stops early once it has more than the limit. If it gives up, it says what the input did.
func collect(stdin io.Reader, waiting func()) (raw, gaveUp string, err error) {
	type chunk struct {
		data []byte
		err  error
	}
	chunks, wanted := make(chan chunk, 1), make(chan struct{})
	defer close(wanted)
	go func() { // a read cannot be interrupted, so the last one may be left behind
		buffer := make([]byte, readBytes)
		for more := true; more; _, more = <-wanted {
			n, err := stdin.Read(buffer)
			chunks <- chunk{buffer[:n], err}
		}
	}()
	wait, text := firstByteWait, textfile.Buffer{Room: maxInputBytes + readBytes}
	notice, silence, deadline := time.After(noticeDelay), time.NewTimer(wait), time.After(totalWait)
	for {
		select {
		case <-notice:
			waiting()
		case <-silence.C:
			if !isCommandOutput(stdin) {
				return text.String(), fmt.Sprintf("stayed open but sent nothing for %v", wait), nil
			}
			silence.Reset(wait)
		case <-deadline:
			if !isCommandOutput(stdin) {
				return text.String(), fmt.Sprintf("had not ended after %.0f minutes", totalWait.Minutes()), nil
			}
		case next := <-chunks:
			_, _ = text.Write(next.data)
			if errors.Is(next.err, io.EOF) || len(text.String()) > maxInputBytes {
				return text.String(), "", nil
			} else if next.err != nil {
				return text.String(), "", next.err
			}
			wait = idleWait
			silence.Reset(wait)
			wanted <- struct{}{}
		}
	}
}

func (p *Piped) decode(raw string) error {
	const remedy = "put it in the workspace and name it in the prompt, or leave it out with </dev/null"
	if len(raw) > maxInputBytes {
		return fmt.Errorf("standard input is over the limit of %dMiB; %s", maxInputBytes>>20, remedy)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), raw)
	if err != nil || strings.IndexByte(text, 0) >= 0 || strings.HasPrefix(text, "%PDF-") {
		return errors.New("standard input is binary, or UTF-16 with no byte-order mark, so it cannot join the prompt; " + remedy)
	}
	// Where only some lines end in CRLF, as in a diff, that may be what matters.
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	if p.Text = text; !utf8.ValidString(text) {
		p.Text = escapeInvalid(text)
		p.Warnings = append(p.Warnings, `some of standard input is not UTF-8, and the model sees those bytes as \xNN; iconv can convert it`)
	}
	return nil
}

// escapeInvalid guesses no encoding, since a diff can hold several.
func escapeInvalid(text string) string {
	var escaped strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		if c == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, `\x%02X`, text[0])
		} else {
			escaped.WriteRune(c)
		}
		text = text[size:]
	}
	return escaped.String()
}
