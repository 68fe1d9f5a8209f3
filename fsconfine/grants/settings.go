package grants

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A settingsFile is where a user keeps a tool's settings. Commands get a copy without the logins.
type settingsFile struct {
	programs string // that read it
	format   format
	folder   string // its usual folder in the home
	name     string // a pattern in that folder

	folderVariable string // names another folder
	fileVariables  string // name another file
	cacheFolder    string // where in the build cache the copy goes, if not to its usual place in the private home
	asVariables    bool   // commands get variables in place of a copy
	accountHome    bool   // the tool asks the system for the home, and not $HOME
}

func settingsFiles() []settingsFile {
	const xdg, node, pip, maven, gradle = "XDG_CONFIG_HOME", "npm npx pnpm yarn", "pip pip3", "mvn mvnw", "gradle gradlew"
	inGradle := func(format format, name string) settingsFile {
		return settingsFile{programs: gradle, format: format, folder: ".gradle", name: name, folderVariable: "GRADLE_USER_HOME", cacheFolder: "gradle", accountHome: true}
	}
	return []settingsFile{
		{programs: node, format: flatLines, name: ".npmrc", fileVariables: "npm_config_userconfig NPM_CONFIG_USERCONFIG"},
		{programs: "pnpm", format: flatLines, folder: ".config", name: "pnpm/rc", folderVariable: xdg},
		{programs: "pnpm", format: yamlTables, folder: ".config", name: "pnpm/config.yaml", folderVariable: xdg},
		{programs: "yarn", format: flatLines, name: ".yarnrc"},
		{programs: "yarn", format: yamlTables, name: ".yarnrc.yml"},
		{programs: pip, format: indentedLines, name: ".pip/pip.conf"},
		{programs: pip, format: indentedLines, folder: ".config", name: "pip/pip.conf", folderVariable: xdg},
		{programs: pip, format: indentedLines, folder: ".config", name: "pip/named.conf", fileVariables: "PIP_CONFIG_FILE"},
		{programs: "uv uvx", format: tomlTables, folder: ".config", name: "uv/uv.toml", folderVariable: xdg, fileVariables: "UV_CONFIG_FILE"},
		{programs: "uv uvx", format: flatLines, folder: ".config", name: "uv/.python-version", folderVariable: xdg},
		{programs: "go", format: flatLines, folder: ".config", name: "go/env", folderVariable: xdg, fileVariables: "GOENV", asVariables: true},
		{programs: "cargo", format: cargoTables, folder: ".cargo", name: "config", folderVariable: "CARGO_HOME", cacheFolder: "cargo"},
		{programs: "cargo", format: cargoTables, folder: ".cargo", name: "config.toml", folderVariable: "CARGO_HOME", cacheFolder: "cargo"},
		{programs: maven, format: mavenXML, name: ".m2/settings.xml", accountHome: true},
		{programs: maven, format: mavenXML, name: ".m2/toolchains.xml", accountHome: true},
		inGradle(gradleProperties, "gradle.properties"),
		inGradle(script, "init.gradle*"),
		inGradle(script, "init.d/*"),
	}
}

// userSettings are one file's, or the environment's, after the logins were taken out.
type userSettings struct {
	settingsFile
	scrubber
	path, text string
	problem    string // why commands get none of it, or ""
}

// readUserSettings reads every file of the table that the user has.
func readUserSettings(host variables, homes []string, with scrubber) (all []*userSettings) {
	for _, file := range settingsFiles() {
		for name, path := range file.find(host, homes) {
			found := &userSettings{settingsFile: file, scrubber: with, path: path}
			found.name = name
			var err error
			if found.text, err = file.format(&found.scrubber, readSettings(path)); err != nil {
				found.problem = "its logins cannot be told from the rest" // the error could quote one
			}
			all = append(all, found)
		}
	}
	return all
}

// find returns the user's files, by their names in the folder.
func (f settingsFile) find(host variables, homes []string) map[string]string {
	for variable := range strings.FieldsSeq(f.fileVariables) {
		if path := host[variable]; path != "" {
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
				return nil
			}
			return map[string]string{f.name: path}
		}
	}
	if !f.accountHome {
		homes = homes[:min(1, len(homes))]
	}
	found := map[string]string{}
	for _, home := range homes {
		folder := cmp.Or(host[f.folderVariable], filepath.Join(home, f.folder))
		for _, path := range matches(folder, f.name) {
			if name, err := filepath.Rel(folder, path); err == nil && filepath.IsAbs(path) {
				found[name] = cmp.Or(found[name], path)
			}
		}
	}
	return found
}

// readToolSettings reads the user's settings, and grants what they name.
func (p *plan) readToolSettings() {
	with := scrubber{passed: p.host, proxies: p.options.Network}
	p.settings = readUserSettings(p.host, p.homes, with)
	fromVariables := &userSettings{scrubber: with}
	for name, value := range p.host {
		if !toolVariable().MatchString(name) {
			continue
		}
		// What is still here was cleaned before, or the user has passed it by name.
		if _, ok := fromVariables.clean(name, value); !ok && proxyName().MatchString(name) {
			delete(p.env, name)
		}
	}
	places := fromVariables.places()
	for _, found := range p.settings {
		if target, links := realpath.Follow(found.path); p.forbids(target) {
			found.problem = "a rule denies it"
		} else if p.anyWritable(links) {
			found.problem = "a command could have chosen where it leads"
		}
		if found.problem != "" || p.planted(found.path) {
			found.kept = nil
		}
		places = append(places, found.places()...)
		if len(found.omitted) > 0 || found.problem != "" {
			p.withhold(found.path)
		} else {
			p.late.watch(found.path)
		}
	}
	for path := range strings.FieldsSeq(systemSettings) {
		for _, programs := range []string{"npm npx pnpm yarn", "pip pip3", "uv uvx"} {
			if first, _, _ := strings.Cut(programs, " "); strings.Contains(path, first) && p.rules[realpath.Of(path)] == concealed {
				p.settings = append(p.settings, &userSettings{settingsFile: settingsFile{programs: programs}, path: path, problem: "the system's file holds a login"})
			}
		}
	}
	for _, path := range places {
		if !strings.Contains(readSettings(path), "PRIVATE KEY") {
			p.grantTool(path)
		}
	}
}

// copyToolSettings puts the copies where the tools look.
func (p *plan) copyToolSettings() error {
	cache, err := os.OpenRoot(p.cache)
	if err != nil {
		return err
	}
	defer cache.Close()
	for _, file := range settingsFiles() {
		// Settings can name programs, so none lasts that an earlier command left or the user has removed.
		if file.cacheFolder != "" {
			if err := clearSettings(cache, file.cacheFolder, file.name); err != nil {
				return err
			}
		}
	}
	for _, found := range p.settings {
		if found.problem != "" || found.asVariables {
			continue
		}
		if found.cacheFolder != "" {
			name := filepath.Join(found.cacheFolder, found.name)
			if err := cmp.Or(cache.MkdirAll(filepath.Dir(name), 0o700), cache.WriteFile(name, []byte(found.text), 0o600)); err != nil {
				return err
			}
			continue
		}
		name := filepath.Join(found.folder, found.name)
		_ = p.scratch.write(name, []byte(found.text)) // fails only if a command of this run has put something in the way
		for variable := range strings.FieldsSeq(found.fileVariables) {
			if p.env[variable] != "" && !p.planted(found.path) {
				p.env[variable] = filepath.Join(p.scratch.home, name)
			}
		}
	}
	return nil
}

func clearSettings(cache *os.Root, folder, pattern string) error {
	if info, err := cache.Lstat(folder); err != nil || !info.IsDir() {
		return cache.RemoveAll(folder)
	}
	if err := cache.Chmod(folder, 0o700); err != nil {
		return err
	}
	first, _, _ := strings.Cut(pattern, "/")
	for _, path := range matches(filepath.Join(cache.Name(), folder), strings.TrimSuffix(first, "*")+"*") {
		if err := cache.RemoveAll(filepath.Join(folder, filepath.Base(path))); err != nil {
			return err
		}
	}
	return nil
}

// setting returns the last value that a program's files give to any of the names, with ~ expanded.
func (p *plan) setting(program string, names ...string) (value string) {
	for _, found := range p.settings {
		if strings.Contains(" "+found.programs+" ", " "+program+" ") {
			for _, value = range found.values(names...) {
				if len(p.homes) > 0 {
					value = strings.NewReplacer("~/", p.homes[0]+"/", "${user.home}", p.homes[0], "${HOME}", p.homes[0]).Replace(value)
				}
			}
		}
	}
	return value
}
