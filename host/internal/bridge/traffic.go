package bridge

import (
	"context"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
)

// The allowances grow with the work that a run may do or has done, so that
// they stop a loop that only talks, and never a long job.
const (
	minBridgeCalls     = 100_000
	bridgeCallsPerUse  = 50 // for each turn, tool call and wake
	minBridgeBytes     = 256 << 20
	bridgeBytesPerTurn = 8 << 20
)

// Traffic counts what has crossed the bridge, in both directions.
type Traffic struct{ calls, bytes int }

func (t *Traffic) count(s *state.State, requestBytes int) error {
	t.calls++
	t.bytes += requestBytes
	if most := maxBridgeCalls(s); t.calls > most {
		return fault.Fail(fault.New(api.CodeBridgeLimit, "the loop made more than %d bridge calls", most))
	}
	if most := minBridgeBytes + bridgeBytesPerTurn*s.Turns; t.bytes > most {
		return fault.Fail(fault.New(api.CodeBridgeLimit, "the loop moved more than %d MiB over the bridge", most>>20))
	}
	return nil
}

func maxBridgeCalls(s *state.State) int {
	const plenty = 1 << 40 // keeps the sum from overflowing
	limits := s.Settings.Limits
	uses := min(max(limits.MaxTurns, s.Turns), plenty) + min(max(limits.MaxToolCalls, s.ToolCalls), plenty) + s.Wakes
	return max(minBridgeCalls, bridgeCallsPerUse*uses)
}

// splice is charged for the whole thread, which checking it walks, however small the request.
func (b *Bridge) splice(ctx context.Context, request *wire.SpliceRequest) (wire.LengthReply, error) {
	if t, err := b.Log.State.Thread(request.Thread); err == nil {
		b.traffic.bytes += 16 * len(t.Messages)
	}
	return b.Threads.Splice(ctx, request)
}

// Traffic returns what has crossed so far, for [Bridge.TakeOver]. A request with no answer will be counted again.
func (b *Bridge) Traffic() Traffic {
	t := b.traffic
	if b.Unanswered != nil {
		t.calls--
	}
	return t
}

// TakeOver readies a new bridge for a guest that has caught up with its journal already.
func (b *Bridge) TakeOver(t Traffic) { b.traffic, b.guestLog.written = t, b.Log.State.LogBytes }
