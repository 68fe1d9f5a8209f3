package config

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// Secrets returns what a host is to redact in every run: the keys of every
// provider, in use or not, and the credentials in config.toml. A file that
// cannot be read adds nothing, and keeps any run from starting.
func Secrets(dirs Dirs) []string {
	file, _ := readFile(dirs)
	return file.Secrets()
}

// Secrets adds to [Secrets] the credentials that flags, or a stored run's MCP files, bring.
func (o *Options) Secrets() []string {
	secrets := []string{variable(tokenVariable)}
	for _, known := range presets() {
		secrets = append(secrets, variable(known.keyVariable))
		secrets = append(secrets, urlSecrets(variable(known.urlVariable))...)
	}
	for _, profile := range o.Profiles {
		secrets = append(secrets, profile.secrets()...)
	}
	for _, credential := range o.Credentials {
		secrets = append(secrets, headerSecrets(credential.Headers)...)
	}
	for _, server := range o.MCP {
		secrets = append(secrets, server.Secrets()...)
	}
	for _, layer := range []*Options{o, o.file, new(optionsOf(o.stored))} {
		if layer != nil {
			secrets = slices.Concat(secrets, urlSecrets(layer.BaseURL), layer.Server.secrets(), o.mcpSecrets(layer.MCPConfig))
		}
	}
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return secret == "" })
}

// SharedKeys returns the variables that commands are given, though they hold a key of rssrun's own.
func (o *Options) SharedKeys() []string {
	protocols, others := Keys()
	own := slices.Concat(protocols, others, []string{tokenVariable})
	for _, profile := range o.Profiles {
		own = append(own, profile.KeyEnv)
	}
	return slices.DeleteFunc(slices.Clone(o.Env), func(name string) bool { return !slices.Contains(own, name) || variable(name) == "" })
}

func (o *Options) mcpSecrets(paths []string) (secrets []string) {
	for _, path := range paths {
		servers, _ := o.readMCPConfig(path)
		for _, server := range servers {
			secrets = append(secrets, server.Secrets()...)
		}
	}
	return secrets
}

func headerSecrets(headers map[string]string) (secrets []string) {
	for name, value := range headers {
		variables := variablesIn(value)
		for _, used := range variables {
			secrets = append(secrets, variable(used), pastScheme(variable(used)))
		}
		if len(variables) == 0 && namesSecret(name) {
			secrets = append(secrets, pastScheme(expand(value, variable)))
		}
	}
	return secrets
}

func (p *Profile) secrets() []string {
	secrets := slices.Concat(urlSecrets(p.BaseURL), []string{variable(p.KeyEnv)}, headerSecrets(p.Headers))
	for name, value := range p.ExtraBody {
		if text, ok := value.(string); ok && namesSecret(name) && name != "prompt_cache_key" {
			secrets = append(secrets, text)
		}
	}
	return secrets
}

// pastScheme drops a leading "Bearer" or the like.
func pastScheme(value string) string {
	value = strings.TrimSpace(value)
	return value[strings.IndexByte(value, ' ')+1:]
}

func namesSecret(name string) bool {
	words := []string{"auth", "key", "token", "secret", "cookie", "sig", "pass", "credential"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

func urlSecrets(baseURL string) (secrets []string) {
	address, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil {
		return nil
	}
	if user := address.User; user != nil {
		password, hasPassword := user.Password()
		if !hasPassword {
			secrets = append(secrets, user.Username())
		}
		secrets = append(secrets, password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for name, values := range address.Query() {
		if name != "api-version" {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}
