package modeltest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
)

// The usage that [Say], [Call] and [Calls] report.
const (
	InputTokens  = 100
	OutputTokens = 20
)

// Done is the event that closes a stream.
const Done = "data: [DONE]\n\n"

// A Reply is the server's response to one request.
type Reply struct {
	write   func(http.ResponseWriter, *Request)
	forever bool
}

// Forever makes r the reply to every later request too.
func (r Reply) Forever() Reply {
	r.forever = true
	return r
}

// WithHeader adds a response header to r.
func (r Reply) WithHeader(name, value string) Reply {
	write := r.write
	r.write = func(w http.ResponseWriter, request *Request) {
		w.Header().Set(name, value)
		write(w, request)
	}
	return r
}

// From computes a reply when its request arrives, on the server's goroutine.
func From(compute func(*Request) Reply) Reply {
	return Reply{write: func(w http.ResponseWriter, request *Request) { compute(request).write(w, request) }}
}

// Say answers with text, in two pieces.
func Say(text string) Reply {
	first, second := Halve(text)
	return Stream(Text(first), Text(second), Finish("stop"), Usage(InputTokens, OutputTokens), Done)
}

// A ToolCall names a tool and its arguments. A string is sent as it is, and
// anything else as JSON.
type ToolCall struct {
	Name      string
	Arguments any
}

// Call answers with one [ToolCall].
func Call(name string, arguments any) Reply {
	return Calls(ToolCall{name, arguments})
}

// Calls answers with tool calls that have fresh ids, their arguments in two pieces.
func Calls(calls ...ToolCall) Reply {
	return From(func(*Request) Reply {
		var events []string
		for i, call := range calls {
			arguments, ok := call.Arguments.(string)
			if !ok {
				arguments = JSON(call.Arguments)
			}
			first, second := Halve(arguments)
			events = append(events, CallDelta(i, "call_"+rand.Text(), call.Name, first), CallDelta(i, "", "", second))
		}
		return Stream(append(events, Finish("tool_calls"), Usage(InputTokens, OutputTokens), Done)...)
	})
}

// Refuse answers with an HTTP error in OpenAI's form.
func Refuse(status int, message string) Reply {
	return Raw(status, "application/json", JSON(object{"error": object{"message": message}}))
}

// Raw answers with exactly this body.
func Raw(status int, contentType, body string) Reply {
	return Reply{write: func(w http.ResponseWriter, _ *Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}}
}

// Stream sends each piece as it is, and then ends the response.
func Stream(pieces ...string) Reply {
	return Reply{write: func(w http.ResponseWriter, _ *Request) { WriteStream(w, pieces...) }}
}

// Hang sends headers and the pieces, and then nothing until the client leaves.
func Hang(pieces ...string) Reply {
	return Reply{write: func(w http.ResponseWriter, request *Request) {
		WriteStream(w, append([]string{""}, pieces...)...)
		<-request.gone
	}}
}

// Event is a server-sent event with one line of data.
func Event(data string) string { return "data: " + data + "\n\n" }

// Delta is an event whose one choice has this JSON as its delta.
func Delta(delta string) string {
	return Event(`{"choices":[{"index":0,"delta":` + delta + `,"finish_reason":null}]}`)
}

// Text is an event with a piece of the answer's text.
func Text(text string) string { return Delta(JSON(object{"content": text})) }

// CallDelta is an event with a piece of a tool call. It leaves out a negative
// index, an empty id and an empty name.
func CallDelta(index int, id, name, arguments string) string {
	function := object{"arguments": arguments}
	call := object{"function": function}
	if index >= 0 {
		call["index"] = index
	}
	if id != "" {
		call["id"], call["type"] = id, "function"
	}
	if name != "" {
		function["name"] = name
	}
	return Delta(JSON(object{"tool_calls": []object{call}}))
}

// Finish is an event that gives the finish reason.
func Finish(reason string) string {
	return Event(`{"choices":[{"index":0,"delta":{},"finish_reason":` + JSON(reason) + `}]}`)
}

// Usage is an event with token counts and no choices.
func Usage(input, output int) string {
	return Event(fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`, input, output))
}

type object = map[string]any
