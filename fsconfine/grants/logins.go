package grants

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/redact"
)

var (
	loginName = lazyregexp.New(`(?i)auth($|[^o]|oriz)|token|passw|passphrase|secret|credential|header|cookie|(key|keyfile|pass|pwd|username|client.?cert|certfile)$|(^|[^a-z])(pat|otp|pw|key)($|[^a-z])|private.?key`)
	proxyName = lazyregexp.New(`(?i)proxy(host|port)?$|^proxies$`)
	// plainValue is too simple to be a secret, whatever its name.
	plainValue = lazyregexp.New(`(?i)^(true|false|yes|no|on|off|[01]?)$`)
	// obviousValue is a small number, a version or a place.
	obviousValue = lazyregexp.New(`^(\d{1,4}(\.\d+)*|[a-z+]+://\S+|(/[\w.-]+){2,}/?)$`)
	reference    = lazyregexp.New(`^\$\{(?:env\.)?(\w+)\??\}$`)
	address      = lazyregexp.New(`://[^\s"'<>]+`)
	addressUser  = lazyregexp.New(`://[^\s"'<>|]*@`)
	longWord     = lazyregexp.New(`/t/[\w-]+|/[\w-]{16,}`)
	randomWord   = lazyregexp.New(`[a-z].*[A-Z].*[a-z].*[A-Z].*[a-z].*[A-Z]|(\d+[a-zA-Z]+){3}|^/t/`)
	uuid         = lazyregexp.New(`^/[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	namedPart    = lazyregexp.New(`[\w.-]+=("[^"]*"|'[^']*'|[^\s&]*)`)
)

// A scrubber takes the logins out of one source of settings, and notes what it saw.
type scrubber struct {
	passed  variables // what commands have, so a setting that only refers to one can stay
	proxies bool      // whether commands can reach the user's proxies

	omitted []string    // the settings that lost all or part of their value
	kept    [][2]string // name and value
}

// clean returns a setting's value without any login, or false if nothing can be kept.
// An address stays, so that private names never go to a public registry.
func (s *scrubber) clean(name, value string) (string, bool) {
	bare := strings.Trim(value, `"'`)
	if proxyName().MatchString(name) && !strings.HasPrefix(name, "GO") && !plainValue().MatchString(bare) {
		if !s.proxies {
			return "", false
		}
		if at := strings.LastIndex(bare, "@"); at >= 0 && !strings.Contains(bare, "://") {
			s.omit(name)
			value = bare[at+1:]
		}
	}
	if loginName().MatchString(name) && !strings.HasSuffix(name, ":registry") && !s.isNoSecret(bare) {
		return "", s.omit(name)
	}
	cleaned := withoutLogins(value)
	if len(redact.New().Find(cleaned)) > 0 {
		return "", s.omit(name)
	}
	if cleaned != value {
		s.omit(name)
	}
	s.kept = append(s.kept, [2]string{name, strings.Trim(cleaned, `"'`)})
	return cleaned, true
}

// cleanOwn is clean for a setting that the user named, so that its name says nothing of what it holds.
func (s *scrubber) cleanOwn(name, value string) (string, bool) {
	if !s.isNoSecret(value) && !obviousValue().MatchString(value) {
		return "", s.omit(name)
	}
	return s.clean(name, value)
}

func (s *scrubber) isNoSecret(value string) bool {
	if match := reference().FindStringSubmatch(value); match != nil {
		return s.passed[match[1]] != ""
	}
	return plainValue().MatchString(value)
}

// omit notes a setting, and returns false.
func (s *scrubber) omit(name string) bool {
	s.omitted = append(s.omitted, name)
	return false
}

// withoutLogins takes users, passwords and tokens out of the addresses and options in a value.
func withoutLogins(value string) string {
	parts := strings.Split(value, "://")
	for i := 1; i < len(parts); i++ {
		part := "://" + parts[i]
		// An @ in a path, as npm's scopes have, follows a slash.
		if user := addressUser().FindString(part); !strings.HasSuffix(user, "/@") && user != "" {
			part = "://" + part[len(user):]
		} else if host, _, _ := strings.Cut(parts[i], "/"); strings.Contains(host, "@") && !strings.ContainsAny(host, " \t") {
			part = "://" + parts[i][strings.LastIndex(host, "@")+1:]
		}
		if !strings.HasPrefix(part, ":///") {
			part = address().ReplaceAllStringFunc(part, withoutPathTokens)
		}
		parts[i] = part
	}
	return namedPart().ReplaceAllStringFunc(strings.Join(parts, ""), func(part string) string {
		name, text, _ := strings.Cut(part, "=")
		if (loginName().MatchString(name) || name == "sig") && !plainValue().MatchString(text) {
			return name + "="
		}
		return part
	})
}

// withoutPathTokens serves the registries that take a token as a part of the path.
func withoutPathTokens(address string) string {
	host, path, ok := strings.Cut(address[len("://"):], "/")
	if !ok {
		return address
	}
	return "://" + host + longWord().ReplaceAllStringFunc("/"+path, func(word string) string {
		if randomWord().MatchString(word) && !uuid().MatchString(word) {
			return "/login-withheld"
		}
		return word
	})
}

// values returns what was kept of the settings with any of the names, in lower case.
func (s *scrubber) values(names ...string) (values []string) {
	for _, setting := range s.kept {
		if slices.Contains(names, strings.ToLower(setting[0])) {
			values = append(values, setting[1])
		}
	}
	return values
}

var placeName = lazyregexp.New(`(?i)(cafile|cafilepath|cainfo|cert|find.links|index|url|registry|constraints?|^directory|jdkhome|java\.home)$`)

// places returns the certificates, local registries and the like that the kept settings name.
func (s *scrubber) places() (paths []string) {
	for _, setting := range s.kept {
		for word := range strings.FieldsSeq(setting[1]) {
			if path := strings.TrimPrefix(word, "file://"); filepath.IsAbs(path) && placeName().MatchString(setting[0]) {
				paths = append(paths, filepath.Clean(path))
			}
		}
	}
	return paths
}

// toolVariable matches the variables through which package managers take their settings.
var toolVariable = lazyregexp.New(`^((?i:p?npm_config_)|(PNPM|YARN|COREPACK|PIP|UV|CARGO|MAVEN|MVNW|GRADLE|CGO)_)|` +
	`^(NODE_OPTIONS|NODE_ENV|PRE_COMMIT_HOME|JAVA_OPTS|JAVA_TOOL_OPTIONS|RUSTDOCFLAGS|GO(PROXY|INSECURE|VCS|OS|ARCH|AMD64|ARM|ARM64|DEBUG|WORK|FIPS140|111MODULE))$`)

// ToolSetting returns the value that commands get for one of the user's variables, which is
// without any login. It returns false if the variable is a login, or no package manager's setting.
func ToolSetting(name, value string) (string, bool) {
	if !toolVariable().MatchString(name) {
		return "", false
	}
	return (&scrubber{proxies: true}).clean(name, value)
}
