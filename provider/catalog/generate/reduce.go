package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const columns = "service, name, window, output cap, abilities, shutdown, successor, rates (above,input,output,cached,cache write; ...); or service, alias, name"

// services are those that rssrun has a preset for. LiteLLM names them the same.
var services = []string{"anthropic", "azure", "deepseek", "gemini", "groq", "mistral", "moonshot", "openai", "openrouter", "xai", "zai"}

var tierField = regexp.MustCompile(`^input_cost_per_token_above_(\d+)k_tokens$`)

// An entry is one model's fields, as LiteLLM has them.
type entry map[string]any

func (e entry) text(field string) string {
	text, _ := e[field].(string)
	return text
}

func (e entry) number(field string) float64 {
	number, _ := e[field].(float64)
	return number
}

// reduce returns the table's rows, sorted.
func reduce(data []byte) ([]string, error) {
	var entries map[string]entry
	if err := json.Unmarshal(data, &entries); err != nil {
		return nil, err
	}
	rows := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		target := entries[key].text("alias_of")
		model := entries[cmp.Or(target, key)]
		service := model.text("litellm_provider")
		name := strings.TrimPrefix(key, service+"/")
		id := service + "\t" + name
		// Some models are there twice, and the entry with the service's prefix is the one that is kept up.
		if _, seen := rows[id]; !model.wanted(service, name) || seen && name == key {
			continue
		}
		if target != "" {
			rows[id] = id + "\t" + strings.TrimPrefix(target, service+"/")
			continue
		}
		rates, err := model.rates()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		rows[id] = fmt.Sprintf("%s\t%.0f\t%.0f\t%s\t%s\t%s\t%s", id, model.number("max_input_tokens"), model.number("max_output_tokens"), model.abilities(),
			model.text("deprecation_date"), strings.TrimPrefix(model.text("successor_model"), service+"/"), cmp.Or(rates, "-"))
	}
	return slices.Sorted(maps.Values(rows)), nil
}

// wanted leaves out what does not answer in text alone, and Azure's regional price lists.
func (e entry) wanted(service, name string) bool {
	outputs, _ := e["supported_output_modalities"].([]any)
	return slices.Contains(services, service) && slices.Contains([]string{"chat", "responses"}, e.text("mode")) &&
		!slices.ContainsFunc(outputs, func(kind any) bool { return kind != "text" }) && e["supports_audio_output"] != true &&
		(service != "azure" || !strings.Contains(name, "/")) && (e.number("max_input_tokens") > 0 || e["input_cost_per_token"] != nil)
}

func (e entry) abilities() (letters string) {
	for _, ability := range [][2]string{
		{"t", "supports_function_calling"}, {"r", "supports_reasoning"}, {"i", "supports_vision"}, {"p", "supports_pdf_input"},
	} {
		if e[ability[1]] == true {
			letters += ability[0]
		}
	}
	if e["supports_sampling_params"] == false {
		letters += "f"
	}
	return letters
}

// rates returns the standard price, and the one for long input if there is one.
func (e entry) rates() (string, error) {
	// A router lists its own fee alone, which is not what a call costs.
	feeOnly := e.number("input_cost_per_token") > 0 && e.number("output_cost_per_token") == 0
	if e["input_cost_per_token"] == nil || e["output_cost_per_token"] == nil || feeOnly {
		return "", nil
	}
	rates := []string{e.rate("0", "")}
	for field := range e {
		if tier := tierField.FindStringSubmatch(field); tier != nil {
			rates = append(rates, e.rate(tier[1]+"000", "_above_"+tier[1]+"k_tokens"))
		}
	}
	if len(rates) > 2 || e["tiered_pricing"] != nil {
		return "", fmt.Errorf("it has more price tiers than the one that provider.Price holds: %v", rates)
	}
	return strings.Join(rates, ";"), nil
}

func (e entry) rate(above, suffix string) string {
	amounts := []string{above}
	for _, field := range []string{"input_cost_per_token", "output_cost_per_token", "cache_read_input_token_cost", "cache_creation_input_token_cost"} {
		amounts = append(amounts, strconv.FormatFloat(e.number(field+suffix)*1e6, 'g', 10, 64))
	}
	return strings.Join(amounts, ",")
}
