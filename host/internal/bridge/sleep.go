package bridge

import (
	"context"
	"time"
)

// Sleep is the guest's [vm.Guest.Sleep]. A sleep that more of the past follows is over already.
func (b *Bridge) Sleep(ctx context.Context, until time.Time) error {
	if b.Past.Remains() {
		return nil
	}
	b.FlushLog(false)
	return b.Waits.SleepUntil(ctx, until)
}
