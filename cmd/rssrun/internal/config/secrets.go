package config

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host"
)

// Secrets returns all that the host is to redact: the keys of every provider,
// in use or not, and the credentials in config.toml and on the command line.
// A file that cannot be read adds nothing, and keeps any run from starting.
func Secrets(dirs Dirs, args []string) []string {
	secrets := []string{variable(tokenVariable)}
	for _, known := range presets() {
		secrets = append(secrets, variable(known.keyVariable))
		secrets = append(secrets, urlSecrets(variable(known.urlVariable))...)
	}
	file, _ := readFile(dirs)
	secrets = append(secrets, file.Server.secrets(args)...)
	for _, profile := range file.Profiles {
		secrets = append(secrets, profile.secrets()...)
	}
	for _, server := range file.MCP {
		secrets = append(secrets, server.Secrets()...)
	}
	for _, baseURL := range append(flagValues(args, "--base-url"), file.BaseURL) {
		secrets = append(secrets, urlSecrets(baseURL)...)
	}
	secrets = append(secrets, mcpSecrets(slices.Concat(file.MCPConfig, flagValues(args, "--mcp-config")))...)
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// RunSecrets returns what a stored run adds to [Secrets].
func RunSecrets(stored host.Settings) []string {
	return mcpSecrets(optionsOf(stored).MCPConfig)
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

// flagValues needs no command's flag set, so no command can forget its secrets.
func flagValues(args []string, flag string) (values []string) {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			values = append(values, value)
		} else if i > 0 && args[i-1] == flag {
			values = append(values, arg)
		}
	}
	return values
}

func mcpSecrets(paths []string) (secrets []string) {
	for _, path := range paths {
		servers, _ := readMCPConfig(expandHome(path))
		for _, server := range servers {
			secrets = append(secrets, server.Secrets()...)
		}
	}
	return secrets
}

func (p *Profile) secrets() []string {
	secrets := append(urlSecrets(p.BaseURL), variable(p.KeyEnv))
	for name, value := range p.Headers {
		variables := variablesIn(value)
		for _, used := range variables {
			secrets = append(secrets, variable(used), pastScheme(variable(used)))
		}
		if len(variables) == 0 && namesSecret(name) {
			secrets = append(secrets, pastScheme(expand(value, variable)))
		}
	}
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
