package gitconfig

import (
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/wordlist"
)

const (
	commandKinds = `filter.*.clean filter.*.smudge filter.*.process diff.external diff.*.command diff.*.textconv merge.*.driver hook.*.command`
	// withheldCommand stands for one that holds a login. Left out, a filter would store the wrong content.
	withheldCommand = `echo "the sandbox withholds this git setting, as it holds a login; the user can run it outside" >&2; false`
	// minTokenAsUser tells a token that stands for an address's user from a name.
	minTokenAsUser = 32

	addressLoginPattern = `://[^/\s]*:[^/\s]*@|(https?|ftps?|imaps?|smtps?)://[^/\s]+@`
	tokenPattern        = `\b((?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk-)[\w-]{16,})`
	// labelPattern comes before a secret.
	labelPattern = `(?:\bbearer\s+|\bauthorization:\s*(?:basic|token|bearer)\s+|(?:token|password|passwd|secret|api[_-]?key|authorization)["']?\s*[=:]\s*["']?|` +
		`--(?:token|password|secret|api-key)\s+["']?|\bcurl\b.*\s(?:-u|--user)\s*\S+:["']?)`
)

var (
	loginName    = lazyregexp.New(`token|pass|pwd|secret|key|cookie|credential|extraheader|auth($|[^o])|authoriz|^pat$|^sslcert$`)
	loginText    = lazyregexp.New(`(?i)` + addressLoginPattern + `|` + tokenPattern + `|` + labelPattern + `[^\s$"']`)
	addressLogin = lazyregexp.New(`(?i)` + addressLoginPattern)
	addressUser  = lazyregexp.New(`://([^/\s]*)@`)
	storeFile    = lazyregexp.New(`(?:^|credential-)store["']?\s+--file[=\s]\s*((?:"[^"]*"|'[^']*'|\\.|[^\s;"'])+)`)
	secretInText = lazyregexp.New(`(?i)` + tokenPattern + `|` + labelPattern + `([^\s$"';&\\]+)`)
)

// IsCommand reports whether git has a shell run the value, as a filter, a driver, a hook or an alias.
func (s Setting) IsCommand() bool {
	return wordlist.Has(commandKinds, s.Kind()) || strings.HasPrefix(s.Key, "alias.") && strings.HasPrefix(s.Value, "!")
}

// StoreFile returns the file that a credential helper such as "store --file NAME" keeps logins in, or "".
// The name may start with ~, or be relative to the top of the work tree.
func (s Setting) StoreFile() string {
	if kind := s.Kind(); kind != "credential.helper" && kind != "credential.*.helper" {
		return ""
	}
	match := storeFile().FindStringSubmatch(s.Value)
	if match == nil {
		return ""
	}
	return strings.NewReplacer(`"`, "", "'", "", `\ `, " ", "$HOME", "~", "${HOME}", "~", "$PWD", ".", "${PWD}", ".", "$(pwd)", ".").Replace(match[1])
}

// WithoutLogin returns the setting less any login, or false if nothing of it can be kept.
// An address loses its user and password, and a command becomes one that fails and says why.
func (s Setting) WithoutLogin() (Setting, bool) {
	switch isAlias := strings.HasPrefix(s.Key, "alias."); {
	case addressLogin().MatchString(s.Key), strings.HasPrefix(s.Key, "credential."):
		return s, false
	case s.Kind() == "branch.*.merge", s.Key == "user.signingkey": // names, whatever they look like
	case strings.Contains(s.Key, "://") && loginText().MatchString(s.Key):
		return s, false
	case isAlias && loginText().MatchString(s.Value):
		s.Value = "!" + withheldCommand
	case s.IsCommand() && loginText().MatchString(s.Value):
		s.Value = withheldCommand
	case isAlias, s.IsCommand():
	case s.isNamedAsLogin(), s.name() == "proxy" && strings.Contains(s.Value, "@"):
		return s, false
	case loginText().MatchString(s.Value):
		s.Value = addressUser().ReplaceAllString(s.Value, "://")
		return s, !loginText().MatchString(s.Value)
	}
	return s, true
}

func (s Setting) name() string { return s.Key[strings.LastIndexByte(s.Key, '.')+1:] }

func (s Setting) isNamedAsLogin() bool {
	return s.Value != "" && s.Value != "true" && s.Value != "false" && loginName().MatchString(s.name())
}

// WithoutLogins returns a file less its logins, and whether it had any. If so, its comments are gone too.
func WithoutLogins(data []byte) (_ []byte, had bool) {
	settings, _ := Parse(data)
	kept := make([]Setting, 0, len(settings))
	for _, s := range settings {
		clean, ok := s.WithoutLogin()
		if had = had || !ok || clean != s; ok {
			kept = append(kept, clean)
		}
	}
	for line := range strings.Lines(string(data)) { // a comment or an empty section can hold one
		comment := strings.IndexAny(line, "#;")
		had = had || strings.Contains(line, "@") && addressLogin().MatchString(line) || comment >= 0 && loginText().MatchString(line[comment:])
	}
	if !had {
		return data, false
	}
	var text []byte
	for _, s := range kept {
		text = append(text, s.Format(data)...)
	}
	return text, true
}

// Secrets returns the passwords and tokens in a file, in each form in which git or the file spells them.
func Secrets(data []byte) (secrets []string) {
	settings, _ := Parse(data)
	secrets = secretsInAddresses(string(data))
	for _, s := range settings {
		if clean, ok := s.WithoutLogin(); ok && clean == s {
			continue
		}
		for _, match := range secretInText().FindAllStringSubmatch(s.Value, -1) {
			secrets = append(secrets, match[1]+match[2])
		}
		if s.name() == "proxy" {
			secrets = append(secrets, secretsInAddresses("://"+s.Value)...)
		}
		// A path names a secret's file, and a header's last word is its secret.
		if words := strings.Fields(s.Value); s.isNamedAsLogin() && len(words) > 0 && !strings.ContainsAny(s.Value[:1], "/~") {
			secret := words[len(words)-1]
			secrets = append(secrets, secret)
			if basic, err := base64.StdEncoding.DecodeString(secret); err == nil {
				secrets = append(secrets, secretsInLogin(string(basic))...)
			}
		}
	}
	return secrets
}

// HasSecret reports whether a file holds a password or a token, if only in a comment. A user's or a helper's name is neither.
func HasSecret(data []byte) bool {
	return len(Secrets(data)) > 0 || secretInText().Match(data)
}

func secretsInAddresses(text string) (secrets []string) {
	for _, match := range addressUser().FindAllStringSubmatch(text, -1) {
		decoded, _ := url.PathUnescape(match[1]) // if it fails, git takes it as it is
		secrets = append(append(secrets, secretsInLogin(match[1])...), secretsInLogin(decoded)...)
	}
	return secrets
}

func secretsInLogin(login string) (secrets []string) {
	user, password, _ := strings.Cut(login, ":")
	if len(user) >= minTokenAsUser && !strings.ContainsAny(user, "@%") {
		secrets = append(secrets, user)
	}
	if password != "" {
		secrets = append(secrets, password)
	}
	return secrets
}
