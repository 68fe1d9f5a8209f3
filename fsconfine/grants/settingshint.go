package grants

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/realpath"
)

var (
	loginComplaint = lazyregexp.New(`(?i)\b(e|err_pnpm_fetch_)40[134]\b|eneedauth|\b40[13]\b.{0,3}(unauthorized|forbidden|client error)|(status|code|http|error|got)\W{1,3}40[13]\b|` +
		`authentication (required|failed)|invalid authentication|no token found|user for \S+:|could not find a version that satisfies`)
	yarnInstall    = lazyregexp.New(`\byarn( +(install|add|up|remove|-)|\s*($|[;&|'"]))`)
	trustStore     = lazyregexp.New(`javax\.net\.ssl\.trustStore=["']?([^\s"']+)`)
	cacheComplaint = lazyregexp.New(`(?i)enotcached|no_offline|not found in the cache|in our cache|offline mode|network (connectivity )?(is|was) disabled`)
)

// OmissionHint says which of the user's settings a command's programs had to do without, or returns "".
// They may well succeed, with another result than the user's.
func (c *Confinement) OmissionHint(command string) string {
	for _, found := range c.settings {
		if found.problem != "" && runsAny(command, found.programs) {
			return fmt.Sprintf("the settings in %q do not apply here, as %s, so the user's own result may differ", found.path, found.problem)
		}
	}
	if runsAny(command, "yarn") && yarnInstall().MatchString(command) && strings.Contains(c.readGranted(c.nearest(".pnp.cjs")), filepath.Base(c.cache)+"/yarn/") {
		return "on this machine .pnp.cjs now leads to the sandbox's cache, so the user should run yarn install before they rely on it"
	}
	return ""
}

// SettingsHint returns a line if a command's output shows that it missed a login, a setting
// or a cache of the user's. Otherwise it returns "".
func (c *Confinement) SettingsHint(command, output string) string {
	env := c.options.Names.Of("Env")
	for _, found := range c.settings {
		for _, name := range found.omitted {
			if len(name) > len("password") && strings.Contains(output, name) && runsAny(command, found.programs) {
				return fmt.Sprintf("%q in %q may be a secret, so commands do not get it; the user can pass a variable with %s", name, found.path, env)
			}
		}
	}
	if loginComplaint().MatchString(output) {
		if source := c.loginSource(command); source != "" {
			return fmt.Sprintf("commands do not get the login in %s; the user can run this themselves, or pass a token with %s", source, env)
		}
	}
	if containsAny(output, "PKIX path building failed", "DefaultSSLContext", "accessing trust store") {
		// It is not granted like a PEM file, as nothing shows whether it also holds a private key.
		options := c.env["MAVEN_OPTS"] + " " + c.env["GRADLE_OPTS"] + " " + c.env["JAVA_OPTS"] + " " + c.env["JAVA_TOOL_OPTIONS"]
		if match := trustStore().FindStringSubmatch(options); match != nil && c.ReadHint(match[1]) != "" {
			return "Java's trust store " + c.ReadHint(match[1])
		}
	}
	if strings.Contains(output, "usable wildcard IP") && !c.options.Network {
		return "Gradle needs sockets that commands do not have on this machine; the user can allow them with " + c.options.Names.Of("Sandbox.Network")
	}
	for _, store := range c.caches {
		if !store.direct && runsAny(command, store.name) && cacheComplaint().MatchString(output) && realpath.Exists(store.path) {
			return fmt.Sprintf("on this machine commands cannot use all of the cache in %q; the user can share it with %s", store.path, c.options.Names.Of("Sandbox.AllowWrite"))
		}
	}
	return ""
}

// loginSource names where the user has a login that a command went without, or returns "".
func (c *Confinement) loginSource(command string) string {
	for _, found := range c.settings {
		if len(found.omitted) > 0 && runsAny(command, found.programs) {
			return fmt.Sprintf("%q", found.path)
		}
	}
	if !slices.ContainsFunc(settingsFiles(), func(file settingsFile) bool { return runsAny(command, file.programs) }) {
		return ""
	}
	for name, value := range parseVariables(os.Environ()) {
		if cleaned, _ := ToolSetting(name, value); toolVariable().MatchString(name) && cleaned != value && c.host[name] != value {
			return name
		}
	}
	for _, name := range []string{".netrc", ".cargo/credentials.toml"} {
		if len(c.homes) > 0 && realpath.Exists(c.homes[0], name) && (name == ".netrc") != runsAny(command, "cargo") {
			return fmt.Sprintf("%q", filepath.Join(c.homes[0], name))
		}
	}
	return ""
}

// runsAny reports whether a command line names one of the programs.
func runsAny(command, programs string) bool {
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\"\\/;|&()`", r) })
	return slices.ContainsFunc(strings.Fields(programs), func(program string) bool { return slices.Contains(words, program) })
}

var fetching = lazyregexp.New(`\b((p?npm|yarn|pip3?|uv|go|cargo|git) +(mod +|pip +)?(install|i|ci|add|fetch|sync|lock|download|get|update|tidy|clone|pull)|npx|uvx)\b`)

// TimeoutHint returns a line if a command that ran out of time may have been waiting for the
// network, which package managers do in silence. Otherwise it returns "".
func (c *Confinement) TimeoutHint(command string) string {
	if hint := c.NetworkHint("network is unreachable"); hint != "" && fetching().MatchString(command) {
		return "it may have been waiting for a download: " + hint
	}
	return ""
}
