package provider_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/provider"
)

func TestFailuresAreClassedAlikeByStatusAndInsideTheStream(t *testing.T) {
	eachProtocol(t, func(s subject) {
		for _, c := range []struct {
			status        int
			code, message string
			want          provider.ErrorKind
		}{
			{401, "authentication_error", "Wrong key: " + apiKey, provider.Auth},
			{429, "rate_limit_error", "Slow down.", provider.RateLimit},
			{429, "insufficient_quota", "Check your plan.", provider.Quota},
			{529, "overloaded_error", "Busy.", provider.Overloaded},
			{500, "server_error", "Oops.", provider.Overloaded},
			{400, "invalid_request_error", s.Overflow, provider.ContextOverflow},
			{400, "context_length_exceeded", "No.", provider.ContextOverflow},
			{400, "content_filter", "Not that.", provider.Refusal},
			{400, "invalid_request_error", "temperature is not supported with this model.", provider.BadRequest},
			{413, "request_too_large", "Too much.", provider.TooLarge},
		} {
			_, model := s.serve(
				answer{Deliver: func(d *delivery) { d.Refuse(c.status, c.code, c.message) }},
				answer{Text: "partial", Calls: reads("a", "{}"), Deliver: func(d *delivery) {
					d.Send(d.Content...)
					d.Send(": wait\n\n", s.ErrorEvent(c.code, c.message))
				}})
			for _, status := range []int{c.status, 0} {
				got := s.failure(model, newRequest(), c.want)
				if c.want == provider.TooLarge {
					status = c.status // by which the host knows to shorten the conversation
				}
				if got.Status != status || got.Message != strings.ReplaceAll(c.message, apiKey, "[redacted]") || (got.Window == 8192) != (c.message == s.Overflow) {
					s.Errorf("%s: got %#v", c.message, got)
				}
			}
		}
	})
}

func TestTheWaitThatAServerAsksForIsPassedOn(t *testing.T) {
	eachProtocol(t, func(s subject) {
		for header, want := range map[string]time.Duration{"2": 2 * time.Second, "259200": 72 * time.Hour} {
			_, model := s.serve(answer{Deliver: func(d *delivery) {
				d.Header().Set("Retry-After", header)
				d.Refuse(http.StatusTooManyRequests, "rate_limit_error", "Slow down.")
			}})
			if got := s.failure(model, newRequest(), provider.RateLimit); got.RetryAfter != want {
				s.Errorf("got %v, want %v", got.RetryAfter, want)
			}
		}
	})
}

func TestAStreamCutAnywhereInItsContentIsNotAnAnswer(t *testing.T) {
	eachProtocol(t, func(s subject) {
		const cuts = 40
		var answers []answer
		for i := range cuts + 1 {
			answers = append(answers, answer{Reasoning: "hm", Text: "partial", Calls: reads("a", "{}"), Deliver: func(d *delivery) {
				content := strings.Join(d.Content, "")
				if d.Send(content[:len(content)*i/cuts]); i%2 == 1 {
					panic(http.ErrAbortHandler) // break the connection, where the rest end cleanly
				}
			}})
		}
		_, model := s.serve(answers...)
		for range answers {
			s.failure(model, newRequest(), provider.Protocol)
		}
	})
}

func TestDoneWithNoFinishReasonIsAnAnswer(t *testing.T) {
	eachProtocol(t, func(s subject) {
		_, model := s.serve(answer{Text: "ok", Deliver: func(d *delivery) { d.Send(strings.Join(d.Content, ""), "data: [DONE]\n\n") }})
		if got := s.step(model, newRequest()); got.Message.Text() != "ok" || got.StopReason != provider.StopEnd {
			s.Errorf("got %+v", got)
		}
	})
}

func TestSomethingThatIsNoModelIsNotAnAnswer(t *testing.T) {
	eachProtocol(t, func(s subject) {
		_, model := s.serve(
			answer{Deliver: func(d *delivery) { d.Send("<html><title>Sign in</title></html>") }},
			answer{Deliver: func(d *delivery) { d.Refuse(http.StatusOK, "authentication_error", "No key.") }})
		s.failure(model, newRequest(), provider.BadRequest)
		s.failure(model, newRequest(), provider.Auth)
	})
}

func TestSilenceMeetsTheRightLimit(t *testing.T) {
	const short = 300 * time.Millisecond
	eachProtocol(t, func(s subject) {
		// It has a server of its own, since the request may time out before it arrives.
		pinging := s.Serve(s.T, answer{Deliver: func(d *delivery) {
			for d.Send(": wait\n\n", "event: ping\ndata: {\"type\": \"ping\"}\n\n") {
				time.Sleep(short / 10)
			}
		}})
		server := s.Serve(s.T,
			answer{Text: "partial", Deliver: func(d *delivery) { d.Send(d.Content...); d.Hang() }},
			answer{Text: "ok", Deliver: func(d *delivery) {
				d.Send()
				time.Sleep(2 * short)
				d.Send(append(d.Content, d.Closing...)...)
				d.Hang()
			}})
		s.failure(s.connect(provider.Endpoint{BaseURL: pinging.URL, FirstByteTimeout: short}), newRequest(), provider.FirstByteTimeout)
		impatient := s.connect(provider.Endpoint{BaseURL: server.URL, IdleTimeout: short})
		s.failure(impatient, newRequest(), provider.IdleTimeout)
		s.step(impatient, newRequest()) // neither a slow start nor a server that never closes is idleness
	})
}

func TestCancellingReturnsTheCauseAndHangsUp(t *testing.T) {
	eachProtocol(t, func(s subject) {
		for _, midAnswer := range []bool{false, true} {
			cause, hungUp := errors.New("the user left"), make(chan struct{})
			ctx, cancel := context.WithCancelCause(s.Context())
			_, model := s.serve(answer{Text: "partial", Deliver: func(d *delivery) {
				if midAnswer {
					d.Send(d.Content...)
				} else {
					cancel(cause)
				}
				d.Hang()
				close(hungUp)
			}})
			if got, err := model.Complete(ctx, newRequest(), func(provider.Delta) { cancel(cause) }); got != nil || !errors.Is(err, cause) {
				s.Fatalf("got %v, %v", got, err)
			}
			<-hungUp
		}
	})
}

func TestAnEndlessAnswerAndAHugeRequestAreRefused(t *testing.T) {
	eachProtocol(t, func(s subject) {
		server, model := s.serve(answer{Text: strings.Repeat("x", 1<<19), Deliver: func(d *delivery) {
			for _, event := range d.Content {
				for again := true; again; {
					again = d.Send(event) && strings.Contains(event, "xxxx")
				}
			}
		}})
		s.failure(model, newRequest(), provider.TooLarge)

		request, mebibyte := newRequest(), provider.NewText(provider.User, strings.Repeat("x", 1<<20))
		for range 129 {
			request.Messages = append(request.Messages, mebibyte)
		}
		if s.failure(model, request, provider.TooLarge); len(server.Bodies()) != 1 {
			s.Error("the huge request was sent")
		}
	})
}

func TestOnlyAKnownFinishReasonIsAnAnswer(t *testing.T) {
	eachProtocol(t, func(s subject) {
		for finish, want := range map[string]provider.ErrorKind{
			"new_word": provider.Protocol, "OTHER": provider.Protocol, "FINISH_REASON_UNSPECIFIED": provider.Protocol,
			"abort": provider.Overloaded, "MALFORMED_FUNCTION_CALL": provider.InvalidAnswer,
		} {
			_, model := s.serve(answer{Text: "half", Calls: reads("a", "{}"), Finish: finish})
			if got := s.failure(model, newRequest(), want); !strings.Contains(got.Message, finish) {
				s.Errorf("%s is not named in %q", finish, got.Message)
			}
		}
		known := map[string]provider.StopReason{"MAX_TOKENS": provider.StopLength, "guardrail_intervened": provider.StopRefusal}
		if s.Name != "responses" { // where only an incomplete answer has a reason
			for _, finish := range []string{"eos", "eos_token", "end_turn", "STOP", "COMPLETE", "stop_sequence", "function_call", "null"} {
				known[finish] = provider.StopEnd
			}
		}
		for finish, want := range known {
			_, model := s.serve(answer{Text: "hi", Finish: finish})
			if got := s.step(model, newRequest()); got.StopReason != want {
				s.Errorf("%s: got %s, want %s", finish, got.StopReason, want)
			}
		}
	})
}

func TestAnErrorOutsideAnyEventIsNotSkipped(t *testing.T) {
	const report = `{"message":"the request exceeds the available context size","code":400}`
	eachProtocol(t, func(s subject) {
		for _, line := range []string{"error: " + report + "\n\n", "error:" + report + "\r\n", `{"error":` + report + "}\n", "error: " + report} {
			for _, pieces := range [][]string{{line}, strings.Split(line, "")} {
				_, model := s.serve(answer{Text: "half", Calls: reads("a", "{}"), Deliver: func(d *delivery) {
					d.Send(d.Content...)
					for _, piece := range pieces {
						d.Send(piece)
					}
					if strings.HasSuffix(line, "\n") {
						d.Send("data: [DONE]\n\n")
					}
				}})
				s.failure(model, newRequest(), provider.ContextOverflow)
			}
		}
		_, model := s.serve(answer{Text: "a\nerror: b", Deliver: func(d *delivery) {
			d.Send(strings.Join(d.Content, "error: null\n"), strings.Join(d.Closing, ""))
		}})
		if got := s.step(model, newRequest()).Message.Text(); got != "a\nerror: b" {
			s.Errorf("got %q", got)
		}
	})
}

func TestAModelIsToldWhyTheServerRejectedItsAnswer(t *testing.T) {
	const complaint = "parameters for tool read did not match schema: missing properties: 'path'"
	eachProtocol(t, func(s subject) {
		server, model := s.serve(
			answer{Deliver: func(d *delivery) { d.Send(s.ErrorEvent("tool_use_failed", complaint)) }},
			answer{Deliver: func(d *delivery) {
				d.WriteHeader(http.StatusBadRequest)
				d.Send(`{"error":{"code":"tool_use_failed","message":"Failed.","failed_generation":"function=read ` + apiKey + `"}}`)
			}},
			answer{Text: "ok"})
		request := newRequest()
		thread := request.Messages
		for range 2 {
			failure := s.failure(model, request, provider.InvalidAnswer)
			request.Messages = failure.Feedback(thread)
		}
		s.step(model, request)
		if bodies := server.Bodies(); !strings.Contains(bodies[1], complaint) || !strings.Contains(bodies[2], "function=read [redacted]") {
			s.Errorf("sent %q", bodies)
		}
	})
}
