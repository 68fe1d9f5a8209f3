package grants

import (
	"slices"
	"strings"
)

// publicRegistries are where package managers fetch from unless they are told otherwise.
const publicRegistries = `registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com pypi.org files.pythonhosted.org
	proxy.golang.org sum.golang.org index.crates.io static.crates.io repo.maven.apache.org repo1.maven.org
	plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org`

// RegistryHosts returns the hosts of the user's package registries, sorted.
func RegistryHosts() []string {
	return slices.Sorted(strings.FieldsSeq(publicRegistries))
}
