package bridge

import (
	"io"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/redact"
)

// A guestLog holds what the guest has printed since its last bridge call. The
// vm bounds the total.
type guestLog struct {
	redacting *redact.Writer
	written   int
	unsent    []byte
}

// OpenLog returns where the guest's output goes.
func (b *Bridge) OpenLog() io.Writer {
	b.guestLog.redacting = b.Redactor.Writer(&b.guestLog)
	return b.guestLog.redacting
}

func (l *guestLog) Write(text []byte) (int, error) {
	l.written += len(text)
	l.unsent = append(l.unsent, text...)
	return len(text), nil
}

// FlushLog journals what is new: a resumed guest prints its whole past again.
func (b *Bridge) FlushLog(last bool) {
	switch {
	case b.guestLog.redacting == nil: // the guest never started
		return
	case last:
		_ = b.guestLog.redacting.Close() // writing to a guestLog cannot fail
	default:
		_ = b.guestLog.redacting.Flush()
	}
	if fresh := min(b.guestLog.written-b.Log.State.LogBytes, len(b.guestLog.unsent)); fresh > 0 {
		text := string(b.guestLog.unsent[len(b.guestLog.unsent)-fresh:])
		b.Log.EmitWith(api.Event{Type: api.GuestLog, Text: state.ValidText(text)}, state.Private{LogBytes: b.guestLog.written - b.Log.State.LogBytes})
	}
	b.guestLog.unsent = nil
}
