package exchange

import (
	"bytes"
	"io"
)

// An errorWatcher ends a stream at a line that reports a failure outside any
// event. The event parser would skip it as an unknown field, and a [DONE] after
// it would pass half an answer off as a whole one.
type errorWatcher struct {
	source io.Reader
	line   []byte // the start of the current line
}

func (w *errorWatcher) Read(p []byte) (int, error) {
	n, err := w.source.Read(p)
	for start := 0; start < n; {
		length := bytes.IndexAny(p[start:n], "\r\n")
		end := n
		if length >= 0 {
			end = start + length
		}
		w.line = append(w.line, p[start:min(end, start+maxErrorBytes-len(w.line))]...)
		if length < 0 {
			break
		}
		if w.report() != nil {
			return end, io.EOF
		}
		w.line, start = w.line[:0], end+1
	}
	return n, err
}

// report returns the failure that the current line holds, or nil.
func (w *errorWatcher) report() []byte {
	if report, ok := bytes.CutPrefix(w.line, []byte("error:")); ok && Present(bytes.TrimSpace(report)) {
		return report
	}
	if bytes.HasPrefix(w.line, []byte(`{"error":`)) {
		return w.line
	}
	return nil
}
