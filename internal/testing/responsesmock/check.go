package responsesmock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// sealPrefix and an item's id make up its encrypted content.
const sealPrefix = "sealed:"

const maxIDBytes = 64

// itemFields are the fields that each type of input item may have, besides its type and id.
var itemFields = map[string][]string{
	"message":              {"role", "content", "status", "phase"},
	"reasoning":            {"summary", "content", "encrypted_content"},
	"function_call":        {"call_id", "name", "arguments", "status"},
	"function_call_output": {"call_id", "output", "status"},
	"web_search_call":      {"action", "status"},
}

type body struct {
	Model, Instructions string
	Input               []Object
	Stream              bool
	Store               *bool
	Include             []string
	Tools               []struct {
		Type, Name, Description string
		Parameters              Object
		Strict                  *bool
	}
	Temperature     float64
	TopP            float64 `json:"top_p"`
	ToolChoice      string  `json:"tool_choice"`
	MaxOutputTokens *int    `json:"max_output_tokens"`
	Reasoning       struct{ Effort, Summary string }
	Text            struct {
		Verbosity string
		Format    *struct {
			Type, Name string
			Schema     Object
			Strict     bool
		}
	}
	Metadata          map[string]string
	User, Truncation  string
	ServiceTier       string `json:"service_tier"`
	PromptCacheKey    string `json:"prompt_cache_key"`
	ParallelToolCalls bool   `json:"parallel_tool_calls"`
	CacheControl      Object `json:"cache_control"` // of gateways
}

// Check returns the reason why a server that stores nothing would refuse a
// request's body, or nil. Its rules come from OpenAI's SDK, and from the errors
// that users have reported.
func Check(data []byte) error {
	var request body
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&request)
	switch format := request.Text.Format; {
	case err != nil:
		return err
	case request.Model == "" || len(request.Input) == 0 || !request.Stream:
		return errors.New("model, input and stream are required")
	case request.Store == nil || *request.Store:
		return errors.New("store must be false, as this organisation retains no data")
	case request.MaxOutputTokens != nil && *request.MaxOutputTokens < 16:
		return errors.New("max_output_tokens is below 16")
	case request.ToolChoice != "" && len(request.Tools) == 0:
		return errors.New("tool_choice needs tools")
	case format != nil && (format.Type != "json_schema" || !modeltest.Identifier.MatchString(format.Name) || format.Schema == nil):
		return errors.New("text.format needs a type, a name and a schema")
	}
	for _, tool := range request.Tools {
		if tool.Type != "function" || !modeltest.Identifier.MatchString(tool.Name) || tool.Strict == nil ||
			tool.Parameters["type"] != "object" || tool.Parameters["properties"] == nil {
			return fmt.Errorf("the tool %q needs a valid name, strict, and an object schema with properties", tool.Name)
		}
	}
	return checkInput(request.Input)
}

func checkInput(input []Object) error {
	waiting, ids := map[any]bool{}, map[any]bool{}
	for i, item := range input {
		if err := checkItem(item); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
		if id := item["id"]; id != nil && ids[id] {
			return fmt.Errorf("duplicate item found with id %v", id)
		}
		ids[item["id"]] = true
		switch item["type"] {
		case "reasoning":
			next := slices.IndexFunc(input[i:], func(item Object) bool { return item["type"] != "reasoning" })
			if next < 0 || !byModel(input[i+next]) || item["id"] != nil && input[i+next]["id"] == nil {
				return fmt.Errorf("input[%d] of type reasoning was provided without its required following item", i)
			}
		case "function_call":
			waiting[item["call_id"]] = true
		case "function_call_output":
			if !waiting[item["call_id"]] {
				return fmt.Errorf("no tool call found for function call output with call_id %v", item["call_id"])
			}
			delete(waiting, item["call_id"])
		}
		if item["id"] != nil && item["type"] != "reasoning" && item["type"] != "web_search_call" && (i == 0 || input[i-1]["id"] == nil) {
			return fmt.Errorf("input[%d] was provided without its required reasoning item", i)
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("no tool output found for the function calls %v", waiting)
	}
	return nil
}

func byModel(item Object) bool {
	return item["role"] == "assistant" || item["role"] == nil && item["type"] != "function_call_output"
}

func checkItem(item Object) error {
	text := func(name string) string {
		value, _ := item[name].(string)
		return value
	}
	allowed, ok := itemFields[text("type")]
	if !ok {
		return fmt.Errorf("invalid type %q", text("type"))
	}
	for name := range item {
		if name != "type" && name != "id" && !slices.Contains(allowed, name) {
			return fmt.Errorf("unknown parameter %q", name)
		}
	}
	if len(text("id")) > maxIDBytes || len(text("call_id")) > maxIDBytes || slices.Contains(allowed, "call_id") && text("call_id") == "" {
		return errors.New("an id is empty or too long")
	}
	switch text("type") {
	case "message":
		return checkMessage(item)
	case "reasoning":
		if sealed := text("encrypted_content"); sealed == "" {
			return errors.New("items are not persisted when store is false")
		} else if !strings.HasPrefix(sealed, sealPrefix) || item["id"] != nil && sealed != sealPrefix+text("id") {
			return errors.New("the encrypted content could not be verified")
		} else if item["summary"] == nil {
			return errors.New("summary is required")
		}
	case "function_call":
		if !modeltest.Identifier.MatchString(text("name")) || !json.Valid([]byte(text("arguments"))) {
			return errors.New("a call needs a valid name, and JSON arguments")
		}
	case "function_call_output":
		return checkContent(item["output"], "input_text")
	}
	return nil
}

func checkMessage(item Object) error {
	blockType := "input_text"
	switch item["role"] {
	case "assistant":
		blockType = "output_text"
	case "user", "system", "developer":
		if item["phase"] != nil {
			return errors.New("only an assistant's message has a phase")
		}
	default:
		return fmt.Errorf("invalid role %v", item["role"])
	}
	return checkContent(item["content"], blockType)
}

// checkContent takes a string, or a list of blocks.
func checkContent(content any, blockType string) error {
	blocks, _ := content.([]any)
	if len(blocks) == 0 {
		blocks = []any{Object{"type": blockType, "text": content}}
	}
	for _, block := range blocks {
		block, _ := block.(Object)
		if blockType == "input_text" && (block["type"] == "input_image" || block["type"] == "input_file") {
			continue
		}
		if text, _ := block["text"].(string); block["type"] != blockType || strings.TrimSpace(text) == "" {
			return fmt.Errorf("the content here must be %s that is not blank", blockType)
		}
	}
	return nil
}
