package server

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
)

func TestARunMovesOnlyToItsOwnersProgramThatRepeatsIt(t *testing.T) {
	s := newService(t, script.Turn{Text: "first"}).work()
	run := s.submit(object{}, think, hear)
	before := s.await(run, host.CodeInput)
	const finish = `{"op":"run.finish","text":"mended"}`

	s.want(404, "POST "+run+"/resume", object{"program": s.as("ann").upload(think, hear, finish)})
	s.want(422, "POST "+run+"/resume", object{"program": ""})
	s.want(400, "POST "+run+"/resume", object{"programme": "x"})
	refused := s.want(409, "POST "+run+"/resume", object{"program": s.upload(think, act)})
	if !strings.Contains(refused.body, `"recorded":"{\"op\":\"input.next\"}"`) || s.await(run, host.CodeInput).Program != before.Program {
		t.Errorf("the refusal is %s", refused.body)
	}

	mended := s.upload(think, `{ "op": "input.next" }`, finish)
	if got := s.want(202, "POST "+run+"/resume", object{"program": mended}).run().Program; got != mended {
		t.Errorf("the program is %s", got)
	}
	s.await(run, host.CodeInput)
	s.want(202, "POST "+run+"/input", object{"text": "go on"})
	s.await(run, "completed")
	if events := s.events(run); events[len(events)-1].Text != "mended" {
		t.Errorf("it ended with %+v", events[len(events)-1])
	}
	s.want(409, "POST "+run+"/resume", object{"program": before.Program})
}
