package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/rssrun/rssrun/tool"
)

func (r *Runner) log(_ context.Context, p *process, args processArguments) tool.Result {
	state, data := r.state(p)
	p.output.flush()
	snapshot, err := p.output.capture.Snapshot()
	if err != nil {
		return tool.Failure(fmt.Errorf("the output was not stored (%w); poll shows the latest", err))
	}
	defer snapshot.Close()

	first, count := max(wholeNumber(args.Offset), 1), wholeNumber(args.Limit)
	if count == 0 {
		count = math.MaxInt
	}
	page, err := readPage(snapshot, first, count, r.outputLimit())
	if err != nil {
		return tool.Failure(fmt.Errorf("read the output: %w", err))
	}

	result := tool.Result{OK: true, Data: data}
	note := fmt.Sprintf("lines %d-%d", first, page.last)
	if len(page.text) == 0 {
		note = fmt.Sprintf("nothing at line %d: the log has %d lines", first, page.last)
	}
	if page.cut {
		note += ", cut short: see " + snapshot.Artifact
		result.Truncated, result.Artifacts = true, []string{snapshot.Artifact}
	}
	if page.more {
		note += fmt.Sprintf("; continue with offset %d", page.last+1)
		result.Truncated = result.Truncated || page.last-first+1 < count
	} else if snapshot.Lost > 0 {
		note += fmt.Sprintf("; %d later bytes could not be stored", snapshot.Lost)
		result.Truncated = true
	}
	result.Content = joinLines(string(page.text), "["+note+"] "+state)
	return result
}

func wholeNumber(n float64) int { return int(min(max(n, 0), math.MaxInt32)) }

// A page is a run of whole lines, or the start of one line that is too long.
type page struct {
	text []byte
	last int  // the number of the last line that was read
	cut  bool // text is only the start of its line
	more bool // lines follow
}

// readPage returns up to count lines from line first on, in at most limit bytes.
func readPage(source io.Reader, first, count, limit int) (page, error) {
	reader := bufio.NewReaderSize(source, 64<<10)
	var p page
	for {
		if _, err := reader.Peek(1); err != nil {
			return p, ignoreEOF(err)
		}
		if p.cut || p.last-first+1 >= count {
			p.more = true
			return p, nil
		}
		if p.last+1 < first {
			p.last++
			if _, err := appendLine(nil, reader, 0); err != nil {
				return p, err
			}
			continue
		}
		text, err := appendLine(p.text, reader, limit+1)
		if err != nil {
			return p, err
		}
		if len(text) > limit {
			if len(p.text) > 0 {
				p.more = true
				return p, nil
			}
			text, p.cut = []byte(clip(string(text), limit)), true
		}
		p.text = text
		p.last++
	}
}

// appendLine reads a whole line, and adds it to text until that has limit bytes.
func appendLine(text []byte, reader *bufio.Reader, limit int) ([]byte, error) {
	for {
		part, err := reader.ReadSlice('\n')
		text = append(text, part[:min(len(part), limit-len(text))]...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return text, ignoreEOF(err)
		}
	}
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
