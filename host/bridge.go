package host

import (
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/vm"
)

// serve answers one bridge call.
func (r *Run) serve(ctx context.Context, request []byte) (vm.Reply, error) {
	if ctx.Err() != nil {
		return vm.Reply{}, context.Cause(ctx)
	}
	r.flushLog(false)
	if r.past.remains() {
		replayed, err := r.past.answer(request, sameBytes)
		r.traffic.calls, r.traffic.bytes = r.traffic.calls+1, r.traffic.bytes+len(request)+len(replayed.Body)
		return replayed, err
	}
	r.unanswered = digestOf(request)
	if err := r.traffic.admit(r.state, len(request)); err != nil {
		return vm.Reply{}, err
	}
	if err := r.tendChildren(ctx); err != nil { // those from before a resume
		return vm.Reply{}, err
	}
	body, derived, err := r.perform(ctx, request)
	if err != nil {
		return vm.Reply{}, err
	}
	r.traffic.bytes += len(body)

	answeredAt := now()
	done := step{Digest: r.unanswered, Reply: body, After: r.state.seq, Time: answeredAt.UnixMicro()}
	if r.unanswered = nil; derived {
		done.Reply = nil
	}
	r.state.stepped()
	if full := r.writer.addStep(done); full {
		r.emit(Event{Type: GuestCheckpoint})
		if err := r.writer.commit(); err != nil {
			return vm.Reply{}, err
		}
	}
	r.writer.commitSoon()
	return vm.Reply{Body: body, Time: answeredAt}, r.tendChildren(ctx)
}

func (r *Run) perform(ctx context.Context, request []byte) (body []byte, derived bool, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fail(errorf(CodeInternal, "panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	if r.askedAgain() { // so it need not be routed or decoded
		body, err = encodeReply(r.callModel(ctx, request))
		return body, false, err
	}
	var answer reply
	op, err := route(request)
	switch {
	case err != nil:
	case op.view != nil:
		answer, err = op.view(r.state, request)
	default:
		answer, err = op.perform(r, ctx, []byte(r.redactor.Known(string(request))))
	}
	body, err = encodeReply(answer, err)
	return body, op.view != nil, err
}

func route(request []byte) (operation, error) {
	const maxValues = 200_000
	if err := schema.CheckShape(request, maxValues); err != nil {
		return operation{}, errorf(codeTooLarge, "the request %v", err)
	}
	var head header
	if err := json.Unmarshal(request, &head); err != nil {
		return operation{}, errorf(codeBadRequest, `a request is a JSON object with an "op": %v`, err)
	}
	op, ok := operationNamed(head.Op)
	if !ok {
		return op, errorf(codeUnknownOp, "there is no operation called %.80q", head.Op)
	}
	return op, nil
}

func encodeReply(answer reply, err error) ([]byte, error) {
	if refusal, ok := errors.AsType[*Error](err); ok {
		failure := reply{"code": refusal.Code, "message": refusal.Message, "retryable": refusal.Retryable}
		if refusal.Window > 0 {
			failure["window"] = refusal.Window
		}
		return plainjson.Marshal(reply{"ok": false, "error": failure})
	}
	if err != nil {
		return nil, err
	}
	answer["ok"] = true
	return plainjson.Marshal(answer)
}

func digestOf(request []byte) []byte {
	digest := blake3.Sum256(request)
	return digest[:16]
}
