package replay_test

import (
	"errors"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/replay"
	"github.com/rssrun/rssrun/host/internal/state"
)

func TestAPastAnswersOnlyTheRequestsThatItHad(t *testing.T) {
	step := func(request string) state.Step {
		return state.Step{Digest: state.Digest([]byte(request)), Reply: []byte(`"` + request + `"`)}
	}
	past := replay.NewPast([]*state.Entry{{Private: state.Private{Steps: []state.Step{step("a"), step("b")}}}}, nil)
	if reply, err := past.Answer([]byte("a")); string(reply.Body) != `"a"` || err != nil {
		t.Errorf("got %s, %v", reply.Body, err)
	}
	_, err := past.Answer([]byte("c"))
	if divergence, ok := errors.AsType[*api.Divergence](err); !ok || divergence.Step != 2 || !past.Remains() {
		t.Errorf("got %v", err)
	}
	if _, err := past.Answer([]byte("b")); err != nil || past.Remains() {
		t.Errorf("got %v", err)
	}
}
