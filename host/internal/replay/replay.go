package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"sync"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/vm"
)

var errReplayed = errors.New("the journal has been replayed")

// Replay runs a loop against the recording, and returns the number of steps. The loop
// is the run's own unless program is set.
func (r *Recording) Replay(ctx context.Context, programs *programcache.Cache, program *programcache.Program, view View) (steps int, err error) {
	ownProgram := func() (*programcache.Program, error) {
		return programs.Add(ctx, "the recorded program", r.wasm)
	}
	if program == nil {
		if program, err = ownProgram(); err != nil {
			return 0, err
		}
	}
	// The journal holds only digests of requests, but the run's own program can say them again.
	original := sync.OnceValue(func() (requests []string) {
		if own, err := ownProgram(); err == nil {
			_, _ = r.play(ctx, own, view, collect(&requests))
		}
		return requests
	})
	steps, err = r.play(ctx, program, view, func(index int, digest, request []byte) bool {
		return sameBytes(index, digest, request) || index < len(original()) && sameJSON([]byte(original()[index]), request)
	})
	if divergence, ok := errors.AsType[*api.Divergence](err); ok && divergence.Want == "" {
		divergence.Want = wantedAt(divergence.Step, original())
	}
	return steps, err
}

// collect is [sameBytes], and keeps the requests that match.
func collect(requests *[]string) matcher {
	return func(index int, digest, request []byte) bool {
		same := sameBytes(index, digest, request)
		if same {
			*requests = append(*requests, string(request))
		}
		return same
	}
}

func wantedAt(step int, original []string) string {
	if step > len(original) {
		return "(not known: the run's own program does not repeat it either)"
	}
	return original[step-1]
}

func (r *Recording) play(ctx context.Context, program *programcache.Program, view View, matches matcher) (steps int, err error) {
	final, err := state.Fold(r.entries)
	if err != nil {
		return 0, err
	}
	past, last, want := NewPast(r.entries, view), final.Last, recordedStop(final.Last)
	if want == "" && last.Unanswered == nil && !past.Remains() {
		return 0, nil
	}
	stopped := program.Run(ctx, Guest(final, func(_ context.Context, request []byte) (vm.Reply, error) {
		steps++
		switch {
		case past.Remains():
			answer, err := past.answer(request, matches)
			if err == nil && !past.Remains() && want == "" && last.Unanswered == nil {
				err = errReplayed // the run was cut off here, so the journal says nothing of what follows
			}
			return answer, err
		case last.Unanswered == nil:
			return vm.Reply{}, &api.Divergence{Step: steps, Want: want, Got: string(request)}
		case !matches(steps-1, last.Unanswered, request):
			return vm.Reply{}, &api.Divergence{Step: steps, Got: string(request)}
		}
		return vm.Reply{}, errReplayed
	}))

	trap, faulted := errors.AsType[*vm.Fault](stopped)
	got, detail := returned, ""
	switch {
	case errors.Is(stopped, errReplayed):
		return steps, nil
	case faulted:
		got, detail = failedWith(string(trap.Kind)), "\n"+trap.Message+"\n"+trap.Log
	case stopped != nil:
		return steps, stopped
	}
	if past.Remains() || last.Unanswered != nil {
		want = ""
	}
	if got != want {
		return steps, &api.Divergence{Step: steps + 1, Want: want, Got: got + detail}
	}
	return steps, nil
}

const returned = "(the loop returned)"

func failedWith(code string) string { return "(the loop failed with " + code + ")" }

// recordedStop says how the loop stopped by itself, or is empty if it did not.
func recordedStop(last *state.Entry) string {
	switch {
	case last.Unanswered != nil || last.Type != api.RunCompleted && last.Type != api.RunFailed:
		return ""
	case last.Error == nil:
		return returned
	}
	switch code := last.Error.Code; code {
	case api.CodeDeadline, api.CodeInternal:
		return ""
	case api.CodeGuestTrap, api.CodeGuestMemory, api.CodeGuestTime, api.CodeBridgeLimit:
		return failedWith(code)
	default:
		return returned // after a model call that failed
	}
}

func sameJSON(a, b []byte) bool {
	decode := func(text []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // it is valid
		return value
	}
	return json.Valid(a) && json.Valid(b) && reflect.DeepEqual(decode(a), decode(b))
}
