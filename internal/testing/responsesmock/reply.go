package responsesmock

import (
	"crypto/rand"
	"maps"
	"net/http"
	"strings"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// The usage that [Answer] reports.
const (
	InputTokens     = 100
	CachedTokens    = 64
	OutputTokens    = 20
	ReasoningTokens = 5
)

// A Reply is the server's response to one request.
type Reply func(http.ResponseWriter, *Request)

// An Object is JSON: an output item, or the fields of an event.
type Object = map[string]any

// Message is an output item with text.
func Message(text string) Object {
	return Object{"type": "message", "id": "msg_" + rand.Text(), "status": "completed", "role": "assistant",
		"content": []Object{{"type": "output_text", "text": text, "annotations": []Object{}}}}
}

// Call is an output item that calls a function.
func Call(callID, name, arguments string) Object {
	return Object{"type": "function_call", "id": "fc_" + rand.Text(), "status": "completed", "call_id": callID, "name": name, "arguments": arguments}
}

// Reasoning is an output item with a summary, and encrypted content that fits only its id.
func Reasoning(summary string) Object {
	id := "rs_" + rand.Text()
	return Object{"type": "reasoning", "id": id, "summary": []Object{{"type": "summary_text", "text": summary}}, "encrypted_content": sealPrefix + id}
}

// Answer streams items as OpenAI does. Reasoning is encrypted only for a request that asks for that.
func Answer(items ...Object) Reply {
	return func(w http.ResponseWriter, request *Request) {
		sent := make([]Object, len(items))
		for i, item := range items {
			if sent[i] = maps.Clone(item); !strings.Contains(string(request.Fields["include"]), "reasoning.encrypted_content") {
				delete(sent[i], "encrypted_content")
			}
		}
		Stream(append(Events(sent...), End("completed", Object{"output": sent}))...)(w, request)
	}
}

// Events are those of an answer that holds items, up to but without its [End].
func Events(items ...Object) []string {
	events := []string{modeltest.TypedEvent("response.created", Object{"response": Object{"status": "in_progress", "output": []Object{}}})}
	for index, item := range items {
		announced, deltaType, text := maps.Clone(item), "", ""
		switch item["type"] {
		case "message":
			announced["content"], deltaType, text = []Object{}, "output_text", firstText(item["content"])
		case "reasoning":
			announced["summary"], deltaType, text = []Object{}, "reasoning_summary_text", firstText(item["summary"])
			announced["encrypted_content"] = "incomplete"
		case "function_call":
			announced["arguments"], deltaType = "", "function_call_arguments"
			text, _ = item["arguments"].(string)
		}
		announced["status"] = "in_progress"
		events = append(events, modeltest.TypedEvent("response.output_item.added", Object{"output_index": index, "item": announced}))
		if first, second := modeltest.Halve(text); text != "" {
			for _, half := range []string{first, second} {
				events = append(events, modeltest.TypedEvent("response."+deltaType+".delta", Object{"output_index": index, "item_id": item["id"], "delta": half}))
			}
		}
		events = append(events, modeltest.TypedEvent("response.output_item.done", Object{"output_index": index, "item": item}))
	}
	return events
}

func firstText(blocks any) (text string) {
	if list, _ := blocks.([]Object); len(list) > 0 {
		text, _ = list[0]["text"].(string)
	}
	return text
}

// End is the event that closes a response with this status. Fields replace the response's own.
func End(status string, fields Object) string {
	response := Object{"object": "response", "status": status, "error": nil, "output": []Object{}, "usage": Object{
		"input_tokens": InputTokens, "input_tokens_details": Object{"cached_tokens": CachedTokens},
		"output_tokens": OutputTokens, "output_tokens_details": Object{"reasoning_tokens": ReasoningTokens},
		"total_tokens": InputTokens + OutputTokens,
	}}
	maps.Copy(response, fields)
	return modeltest.TypedEvent("response."+status, Object{"response": response})
}

// Stream sends each piece as it is, and then ends the response.
func Stream(pieces ...string) Reply {
	return func(w http.ResponseWriter, _ *Request) { modeltest.WriteStream(w, pieces...) }
}

// Hang sends headers and the pieces, and then nothing until the client leaves.
func Hang(pieces ...string) Reply {
	return func(w http.ResponseWriter, request *Request) {
		Stream(append([]string{""}, pieces...)...)(w, request)
		<-request.gone
	}
}

// Refuse answers with an HTTP error in OpenAI's form.
func Refuse(status int, code, message string) Reply {
	return func(w http.ResponseWriter, _ *Request) {
		modeltest.WriteJSON(w, status, Object{"error": Object{"type": "invalid_request_error", "code": code, "message": message}})
	}
}
