package grants

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/charmap"

	"github.com/rssrun/rssrun/internal/lazyregexp"
)

// A format rewrites a file of settings without its logins. Comments go too, as old tokens end up there.
type format func(s *scrubber, text string) (string, error)

var (
	settingLine   = lazyregexp.New(`^(\s*)("[^"]*"|[@/][^\s=]*|[^\s=:]+)(\s*[=:]?\s*)(.*)$`)
	inlineComment = lazyregexp.New(`\s+[#;].*`)
	continuation  = lazyregexp.New(`\\\n[ \t]*`)
	scriptLogin   = lazyregexp.New(`(?i)(pass|passwd|pwd|key)["'\])]*\s*[=:,]\s*["']`)
	gradleSetting = lazyregexp.New(`^(org\.gradle|kotlin|android|systemProp\.(https?|javax?|file|user))\.`)
)

// flatLines is the format of npm, Yarn 1 and Go, with a setting on each line.
func flatLines(s *scrubber, text string) (string, error) {
	return cleanLines(text, false, s.clean), nil
}

// indentedLines is pip's format, in which a value goes on in the lines that are indented further.
func indentedLines(s *scrubber, text string) (string, error) {
	return cleanLines(text, true, s.clean), nil
}

func gradleProperties(s *scrubber, text string) (string, error) {
	return cleanLines(continuation().ReplaceAllString(text, ""), false, func(name, value string) (string, bool) {
		value = strings.ReplaceAll(value, `\:`, ":")
		if gradleSetting().MatchString(name) && !strings.HasPrefix(name, "org.gradle.project.") {
			return s.clean(name, value)
		}
		return s.cleanOwn(name, value)
	}), nil
}

func cleanLines(text string, continues bool, clean func(name, value string) (string, bool)) string {
	var out strings.Builder
	var name, indent string
	var kept bool
	for line := range strings.Lines(text) {
		line = strings.TrimRight(inlineComment().ReplaceAllString(line, ""), " \t\n")
		parts := settingLine().FindStringSubmatch(line)
		if parts == nil || strings.ContainsAny(parts[2][:1], "#;!") {
			continue
		}
		lead, value := parts[1]+parts[2]+parts[3], parts[4]
		switch {
		case parts[2][0] == '[':
			name = ""
			out.WriteString(line + "\n")
			continue
		case continues && name != "" && len(parts[1]) > len(indent):
			if !kept {
				continue
			}
			lead, value = parts[1], strings.TrimSpace(line)
		default:
			name, indent, kept = strings.Trim(parts[2], `"`), parts[1], false
			if parts[3] == "" && len(name) > 40 { // no setting, but a line of a key
				continue
			}
		}
		if value, ok := clean(name, value); ok {
			kept = true
			out.WriteString(lead + value + "\n")
		}
	}
	return out.String()
}

func tomlTables(s *scrubber, text string) (string, error) {
	return cleanTables(s, text, toml.Unmarshal, toml.Marshal)
}

func yamlTables(s *scrubber, text string) (string, error) {
	return cleanTables(s, text, yaml.Unmarshal, yaml.Marshal)
}

func cleanTables(s *scrubber, text string, decode func([]byte, any) error, encode func(any) ([]byte, error)) (string, error) {
	tables := map[string]any{}
	if err := decode([]byte(text), &tables); err != nil {
		return "", err
	}
	cleanValue(s, "", tables, false)
	cleaned, err := encode(tables)
	return string(cleaned), err
}

// cleanValue cleans in place. Own says that the user chose the names.
func cleanValue(s *scrubber, name string, value any, own bool) (any, bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if withoutLogins(key) != key { // Yarn names a registry's table by its address
				delete(value, key)
				s.omit(name)
				continue
			}
			label := key
			if own && key == "value" {
				label = name
			}
			var ok bool
			if value[key], ok = cleanValue(s, label, inner, own || key == "env" || key == "extra-build-variables"); !ok {
				delete(value, key)
			}
		}
		return value, len(value) > 0 && (!own || name == "env" || value["value"] != nil || value["force"] == nil && value["relative"] == nil)
	case []any:
		kept := value[:0]
		for _, inner := range value {
			if inner, ok := cleanValue(s, name, inner, own); ok {
				kept = append(kept, inner)
			}
		}
		return kept, len(kept) > 0 || len(value) == 0
	case string:
		if own {
			return s.cleanOwn(name, value)
		}
		return s.clean(name, value)
	case map[any]any:
		return nil, s.omit(name)
	}
	_, ok := s.clean(name, fmt.Sprint(value))
	return value, ok
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func mavenXML(s *scrubber, text string) (string, error) {
	if !utf8.ValidString(text) {
		text, _ = charmap.ISO8859_1.NewDecoder().String(text) // every byte is a character
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var root element
	if err := decoder.Decode(&root); err != nil {
		return "", err
	}
	root.clean(s, "")
	cleaned, err := xml.MarshalIndent(root, "", "  ")
	return string(cleaned) + "\n", err
}

func (e *element) clean(s *scrubber, parent string) (keep bool) {
	name := e.XMLName.Local
	e.XMLName.Space, e.Text = "", strings.TrimSpace(e.Text)
	switch {
	case name == "proxies" && !s.proxies:
	case parent == "server" && name == "configuration":
		s.omit("server")
	case len(e.Children) > 0:
		children := e.Children
		e.Text, e.Children = "", nil
		for _, child := range children {
			if child.clean(s, name) {
				e.Children = append(e.Children, child)
			}
		}
		return true
	case parent == "properties" && !strings.HasPrefix(name, "maven."):
		e.Text, keep = s.cleanOwn(name, e.Text)
	default:
		e.Text, keep = s.clean(name, e.Text)
	}
	return keep
}

// script is for code, which cannot be taken apart, so it comes in whole or not at all.
func script(s *scrubber, text string) (string, error) {
	if holdsLogin(text) || containsAny(strings.ToLower(text), "credentials", "apikey") || scriptLogin().MatchString(text) || withoutLogins(text) != text {
		return "", errors.New("it may hold a login")
	}
	for _, found := range address().FindAllString(text, -1) {
		s.kept = append(s.kept, [2]string{"url", "https" + found})
	}
	if _, ok := (&scrubber{}).clean("", text); !ok {
		return "", errors.New("it may hold a login")
	}
	return text, nil
}
