package grants

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/realpath"
)

// publicRegistries are where package managers fetch from unless they are told otherwise.
const publicRegistries = `registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com pypi.org files.pythonhosted.org
	proxy.golang.org sum.golang.org index.crates.io static.crates.io repo.maven.apache.org repo1.maven.org
	plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org`

var (
	registryName = lazyregexp.New(`(?i)(registry|registryserver|index|url|find.links|mirror|goproxy|gosumdb)$`)
	webAddress   = lazyregexp.New(`https?://[^\s"'<>,|]+`)
)

// RegistryHosts returns the hosts of the user's package registries, sorted: the public ones,
// and those that the user's and the system's settings name. A host has a port if its address
// does. A workspace's own settings never count, since commands can write them.
func RegistryHosts() []string { return registryHosts(parseVariables(os.Environ())) }

func registryHosts(env variables) []string {
	var others scrubber
	for name, value := range env {
		if toolVariable().MatchString(name) {
			others.clean(name, value)
		}
	}
	for path := range strings.FieldsSeq(systemSettings) {
		if strings.HasSuffix(path, ".xml") {
			_, _ = mavenXML(&others, readSettings(path)) // what cannot be read names no host
		} else if strings.Contains(path, "pip") || strings.Contains(path, "npm") || strings.Contains(path, "uv") {
			cleanLines(readSettings(path), true, others.clean)
		}
	}
	settings := others.kept
	for _, found := range readUserSettings(env, realpath.Homes(env["HOME"]), scrubber{}) {
		settings = append(settings, found.kept...)
	}
	hosts := strings.Fields(publicRegistries)
	for _, setting := range settings {
		if !registryName().MatchString(setting[0]) || strings.Contains(setting[0], "author") {
			continue
		}
		for _, text := range webAddress().FindAllString(setting[1], -1) {
			// Maven blocks a mirror by pointing it at 0.0.0.0.
			if found, err := url.Parse(text); err == nil && found.Hostname() != "" && found.Hostname() != "0.0.0.0" {
				hosts = append(hosts, strings.ToLower(found.Host))
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
