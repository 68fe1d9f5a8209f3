package command

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/internal/gitconfig"
)

// inherited names the host's variables that commands see, besides LC_* and package
// managers' settings. None of them is meant for a secret.
const inherited = `
	PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_DATA_DIRS XDG_STATE_HOME
	SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
	CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH
	PKG_CONFIG_PATH CMAKE_PREFIX_PATH SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET
	GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOENV GOFLAGS GOTOOLCHAIN GOEXPERIMENT GOTMPDIR
	GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB
	RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS
	VIRTUAL_ENV PYTHONPATH PYTHONHOME PYENV_ROOT PYENV_VERSION
	CONDA_PREFIX CONDA_DEFAULT_ENV MAMBA_ROOT_PREFIX
	NODE_PATH NVM_DIR NVM_BIN VOLTA_HOME BUN_INSTALL DENO_DIR
	JAVA_HOME ANDROID_HOME DOTNET_ROOT
	GEM_HOME GEM_PATH RBENV_ROOT PERL5LIB ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR FNM_DIR
	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_LFS_SKIP_SMUDGE
	EMAIL HUSKY SKIP PRE_COMMIT_ALLOW_NO_CONFIG LEFTHOOK LEFTHOOK_EXCLUDE
	SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH
	APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS`

// unattended tells programs that nobody is there to page, edit, answer or see
// colour. Git's editor succeeds, so that a merge or rebase takes the message it
// offers; the general one fails, so that no edit seems to have been made.
const unattended = `
	TERM=dumb NO_COLOR=1 CLICOLOR=0 CARGO_TERM_COLOR=never
	PAGER=cat GIT_PAGER=cat GH_PAGER=cat MANPAGER=cat SYSTEMD_PAGER=cat AWS_PAGER=
	EDITOR=false VISUAL=false GIT_EDITOR=true
	GIT_TERMINAL_PROMPT=0 GCM_INTERACTIVE=never GH_PROMPT_DISABLED=1 SSH_ASKPASS_REQUIRE=never
	DEBIAN_FRONTEND=noninteractive PIP_NO_INPUT=1 PYTHONUNBUFFERED=1`

// An environment is a list of NAME=value, in which no name comes twice.
type environment []string

func newEnvironment(extra []string, rewrite func(string) string) environment {
	allowed := strings.Fields(inherited)
	env := environment{"PATH=/usr/local/bin:/usr/bin:/bin"}
	for _, setting := range os.Environ() {
		name := nameOf(setting)
		_, value, _ := strings.Cut(setting, "=")
		value, isToolSetting := grants.ToolSetting(name, value)
		if isToolSetting {
			setting = name + "=" + value
		}
		if isToolSetting || (slices.Contains(allowed, name) || strings.HasPrefix(name, "LC_")) && !hasURLCredentials(setting) {
			if rewrite != nil {
				setting = rewrite(setting)
			}
			env = env.with(setting)
		}
	}
	for _, setting := range gitconfig.Variables(gitconfig.FromVariables(os.Getenv), gitconfig.Setting.WithoutLogin) {
		if rewrite != nil {
			setting = rewrite(setting)
		}
		env = env.with(setting)
	}
	return env.with(strings.Fields(unattended)...).with(extra...)
}

// hasURLCredentials finds a proxy or registry address with a login in it.
func hasURLCredentials(setting string) bool {
	return strings.Contains(setting, "@") &&
		(strings.Contains(setting, "://") || strings.HasSuffix(strings.ToUpper(nameOf(setting)), "_PROXY"))
}

// with returns a copy in which the settings replace any of the same name.
func (e environment) with(settings ...string) environment {
	e = slices.Clone(e)
	for _, setting := range settings {
		if i := e.index(nameOf(setting)); i >= 0 {
			e[i] = setting
		} else {
			e = append(e, setting)
		}
	}
	return e
}

func (e environment) get(name string) string {
	if i := e.index(name); i >= 0 {
		_, value, _ := strings.Cut(e[i], "=")
		return value
	}
	return ""
}

func (e environment) index(name string) int {
	return slices.IndexFunc(e, func(setting string) bool { return nameOf(setting) == name })
}

func nameOf(setting string) string {
	name, _, _ := strings.Cut(setting, "=")
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}
