package config

import (
	"encoding/json"
	"maps"
)

// labels say how to reach the provider, the MCP servers and the agents again.
// A profile is kept by name only, since it may hold secrets.
func (o *Options) labels() map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, o.stored.Labels)
	own := map[string]string{
		"provider": o.Provider, "script": "", "base_url": withoutCredentials(o.BaseURL),
		"provider_from": "", "protocol": o.protocol,
		"mcp_config": listLabel(o.MCPConfig), "agents": listLabel(o.Agents),
		"first_byte_timeout": timeLabel(o.FirstByteTimeout, defaults().FirstByteTimeout),
		"idle_timeout":       timeLabel(o.IdleTimeout, defaults().IdleTimeout),
	}
	if o.inferred {
		own["provider_from"] = "model"
	}
	if o.Provider == scriptProvider {
		own["script"], own["base_url"] = o.Script, ""
	}
	for name, value := range own {
		if value == "" {
			delete(labels, name)
		} else {
			labels[name] = value
		}
	}
	return labels
}

func listLabel(list []string) string {
	if len(list) == 0 {
		return ""
	}
	text, _ := json.Marshal(list) // strings cannot fail
	return string(text)
}

func labelledList(label string) (list []string) {
	_ = json.Unmarshal([]byte(label), &list) // an absent label is an empty list
	return list
}

func timeLabel(limit, usual Duration) string {
	if limit == usual {
		return ""
	}
	return limit.String()
}

func labelledTime(label string, usual Duration) (limit Duration) {
	if limit.Set(label) != nil {
		return usual
	}
	return limit
}
