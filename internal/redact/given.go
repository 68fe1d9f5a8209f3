package redact

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)key|token|secret|passw|passphrase|credential|cookie|bearer|authorization|signature|webhook|` +
		`(^|[_-])(sig$|(auth|pass|pwd|pat|dsn|jwt|session|headers)($|[_-]))`)
})

// minTokenAsUser tells a token that stands for a URL's user, as in a git remote, from a name.
const minTokenAsUser = 32

// InSetting returns the secrets in a setting that a user has given: all of its
// value if it is named like one, and those in a URL. It suspects more names than
// [Redactor.Find] does, which has to leave code readable.
func InSetting(name, value string) (secrets []string) {
	if secretName().MatchString(name) && !isPath(name, value) && !strings.HasPrefix(value, "-") {
		secrets = append(secrets, value)
		if _, afterScheme, ok := strings.Cut(value, " "); ok && !strings.Contains(afterScheme, " ") { // as in "Bearer TOKEN"
			secrets = append(secrets, afterScheme)
		}
	}
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		password, _ := address.User.Password()
		secrets = append(secrets, password)
		if user := address.User.Username(); len(user) >= minTokenAsUser && !strings.Contains(user, "@") {
			secrets = append(secrets, user)
		}
		for name := range address.Query() {
			secrets = append(secrets, InSetting(name, address.Query().Get(name))...)
		}
	}
	return secrets
}

// InVariables returns the secrets in the named variables of this process.
func InVariables(names []string) (secrets []string) {
	for _, name := range names {
		value := os.Getenv(name)
		secrets = append(secrets, InSetting(name, value)...)
		for _, span := range New().Find(value) {
			secrets = append(secrets, value[span.Start:span.End])
		}
	}
	return secrets
}

// isPath asks for an extension or a telling name too, since a key in base64 can start with a slash.
func isPath(name, value string) bool {
	endsName := func(word string) bool { return strings.HasSuffix(strings.ToLower(name), word) }
	return filepath.IsAbs(value) && (filepath.Ext(value) != "" || endsName("path") || endsName("file") || endsName("dir"))
}
