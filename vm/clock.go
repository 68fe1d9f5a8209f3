package vm

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
)

// tick is how far each reading moves the clock, so that a guest that waits by
// reading it gets to the end.
const tick = time.Microsecond

const (
	clockRealtime = 0
	lastClock     = 3 // the monotonic clock and two of processor time all read alike
)

// clock is a guest's virtual time. It holds no monotonic readings, as a journal does not.
type clock struct {
	start, now time.Time
	slept      time.Duration // since the last reply
}

func newClock(start time.Time) clock {
	if epoch := time.Unix(0, 0); start.Before(epoch) {
		start = epoch
	}
	return clock{start: start.Round(0), now: start.Round(0)}
}

func (c *clock) replied(at time.Time) {
	if at.After(c.now) {
		c.now = at.Round(0)
	}
	c.slept = 0
}

// reading returns the time on one of WASI's clocks, in nanoseconds.
func (c *clock) reading(id uint64) uint64 {
	if id == clockRealtime {
		return uint64(c.now.UnixNano())
	}
	return uint64(c.now.Sub(c.start))
}

func (r *run) clockResGet(args []uint64) uint64 {
	if args[0] > lastClock {
		return errnoInvalid
	}
	r.put64(args[1], uint64(tick))
	return errnoSuccess
}

func (r *run) clockTimeGet(args []uint64) uint64 {
	if args[0] > lastClock {
		return errnoInvalid
	}
	r.clock.now = r.clock.now.Add(tick)
	r.put64(args[2], r.clock.reading(args[0]))
	return errnoSuccess
}

func (r *run) sleep(d time.Duration) {
	if d > r.limits.MaxSleep-r.clock.slept {
		r.stopIf(r.fault(FaultTime, "the guest would sleep for more than %v without making a request", r.limits.MaxSleep))
	}
	r.clock.slept += d
	r.clock.now = r.clock.now.Add(d)
	if d > 0 && r.guest.Sleep != nil {
		r.measure()
		defer r.pages.trimIfIdle()()
		r.stopIf(r.guest.Sleep(r.ctx, r.clock.now))
		r.lastCheck = time.Now()
	}
}

// The layout of poll_oneoff's arguments.
const (
	subscriptionSize = 48
	eventSize        = 32

	eventClock = 0
	eventRead  = 1
	eventWrite = 2
)

// never is the delay of input that only a request could bring.
const never = time.Duration(math.MaxInt64)

// event is what will come of one subscription.
type event struct {
	userData uint64
	kind     byte
	errno    uint16
	bytes    int
	after    time.Duration
}

// pollOneoff reports the subscriptions that are due first, sleeping until then.
// A guest that waits only for input that cannot come is woken at once, to read the end of it.
func (r *run) pollOneoff(args []uint64) uint64 {
	in, out, count, result := args[0], args[1], args[2], args[3]
	if count == 0 || count > maxVectors {
		return errnoInvalid
	}
	var events []event
	first := never
	for subscription := range slices.Chunk(r.bytes(in, count*subscriptionSize), subscriptionSize) {
		e := r.pendingEvent(subscription)
		events = append(events, e)
		first = min(first, e.after)
	}
	if first != never {
		r.sleep(first)
	}
	events = slices.DeleteFunc(events, func(e event) bool { return e.after != first })
	for i, e := range events {
		encoded := r.bytes(out+uint64(i)*eventSize, eventSize)
		clear(encoded)
		binary.LittleEndian.PutUint64(encoded, e.userData)
		binary.LittleEndian.PutUint16(encoded[8:], e.errno)
		encoded[10] = e.kind
		binary.LittleEndian.PutUint64(encoded[16:], uint64(e.bytes))
	}
	r.put32(result, uint64(len(events)))
	return errnoSuccess
}

func (r *run) pendingEvent(subscription []byte) event {
	e := event{userData: binary.LittleEndian.Uint64(subscription), kind: subscription[8]}
	switch id := uint64(binary.LittleEndian.Uint32(subscription[16:])); { // of a clock or a file
	case e.kind == eventClock && id <= lastClock:
		timeout := binary.LittleEndian.Uint64(subscription[24:])
		if absolute := subscription[40]&1 != 0; absolute {
			timeout -= min(timeout, r.clock.reading(id))
		}
		e.after = time.Duration(min(timeout, uint64(never-1)))
	case e.kind == eventRead && id == stdin:
		if e.bytes = r.input().Len(); e.bytes == 0 && r.streams != nil {
			e.after = never
		}
	case e.kind == eventWrite && (id == stdout || id == stderr):
	case e.kind == eventRead, e.kind == eventWrite:
		e.errno = errnoBadFile
	default:
		e.errno = errnoInvalid
	}
	return e
}
