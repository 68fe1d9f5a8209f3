package gitconfig

import (
	"strconv"
	"strings"
)

const countVariable = "GIT_CONFIG_COUNT"

// FromVariables returns the settings that GIT_CONFIG_COUNT counts, or none if git would refuse them.
func FromVariables(get func(name string) string) (settings []Setting) {
	count, _ := strconv.Atoi(get(countVariable))
	for i := range count {
		key := get("GIT_CONFIG_KEY_" + strconv.Itoa(i))
		first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
		if first < 0 {
			return nil
		}
		key = strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
		settings = append(settings, Setting{Key: key, Value: get("GIT_CONFIG_VALUE_" + strconv.Itoa(i))})
	}
	return settings
}

// Variables is the reverse of [FromVariables], as NAME=value. Each setting goes through change, and one that
// it does not keep leaves a meaningless one in its place, so that the others keep their numbers.
func Variables(settings []Setting, change func(Setting) (_ Setting, kept bool)) (variables []string) {
	if len(settings) == 0 {
		return nil
	}
	for i, s := range settings {
		s, kept := change(s)
		if !kept {
			s = Setting{Key: "sandbox.withheld", Value: "true"}
		}
		variables = append(variables, "GIT_CONFIG_KEY_"+strconv.Itoa(i)+"="+s.Key, "GIT_CONFIG_VALUE_"+strconv.Itoa(i)+"="+s.Value)
	}
	return append(variables, countVariable+"="+strconv.Itoa(len(settings)))
}
