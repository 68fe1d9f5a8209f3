package host

import (
	"io"

	"github.com/rssrun/rssrun/internal/redact"
)

// A guestLog holds what the guest has printed since its last bridge call. The
// vm bounds the total.
type guestLog struct {
	redacting *redact.Writer
	written   int
	unsent    []byte
}

func (l *guestLog) open(redactor *redact.Redactor) io.Writer {
	l.redacting = redactor.Writer(l)
	return l.redacting
}

func (l *guestLog) Write(text []byte) (int, error) {
	l.written += len(text)
	l.unsent = append(l.unsent, text...)
	return len(text), nil
}

// flushLog journals what is new: a resumed guest prints its whole past again.
func (r *Run) flushLog(last bool) {
	switch {
	case r.log.redacting == nil: // the guest never started
		return
	case last:
		_ = r.log.redacting.Close() // writing to a guestLog cannot fail
	default:
		_ = r.log.redacting.Flush()
	}
	if fresh := min(r.log.written-r.state.logBytes, len(r.log.unsent)); fresh > 0 {
		text := string(r.log.unsent[len(r.log.unsent)-fresh:])
		r.emitWith(Event{Type: GuestLog, Text: validText(text)}, private{LogBytes: r.log.written - r.state.logBytes})
	}
	r.log.unsent = nil
}
