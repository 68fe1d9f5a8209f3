// Package rssrun is the SDK for agent loops written in Go. Build a loop with
// GOOS=wasip1 GOARCH=wasm.
//
// It uses neither fmt nor encoding/json, which would double the size of a
// loop and the time that it takes to start.
package rssrun

// Error returns the code and the message.
func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Do sends any request to the host. Its error is an [*Error].
func Do(op string, arguments Object) (Value, error) {
	whole := Object{"op": op}
	for name, value := range arguments {
		whole[name] = value
	}
	reply := exchange(appendJSON(nil, whole))
	if err := failureOf(reply.fields()); err != nil {
		return "", err
	}
	return reply, nil
}

// A request is JSON under construction. Building an [Object] would cost more than the call.
type request []byte

func begin(op string) request { return make(request, 0, 128).restart(op) }

func (r request) restart(op string) request { return appendString(append(r[:0], `{"op":`...), op) }

func (r request) with(name string, value any) request {
	if r[len(r)-1] != '{' {
		r = append(r, ',')
	}
	return appendJSON(append(append(append(r, '"'), name...), `":`...), value)
}

func (r request) send() (fields, error) {
	reply := exchange(append(r, '}')).fields()
	if err := failureOf(reply); err != nil {
		return nil, err
	}
	return reply, nil
}

func failureOf(reply fields) error {
	if reply.Get("ok").Bool() {
		return nil
	}
	return new(decodeError(reply.Get("error").fields()))
}
