package sandbox

import (
	"os"
	"testing"
)

func TestCopiesStandForFilesAndOpenNothingElse(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("ws/secret", "ws/own", "git/secret", "git/old/file", "shown/copy", "shown/file", "shown/hidden", "outside/file")
		w.must(os.WriteFile(w.path("shown/copy"), []byte("clean"), 0o644))
		w.start(Config{Write: w.paths("git"), Read: w.paths("shown"), Hidden: w.paths("shown/hidden"), ServeCopies: true, Unreadable: w.paths("git/secret")})
		if w.tier == TierLandlock { // which holds whatever the referee does
			w.denies("cat ../git/secret")
		}
		w.must(w.Protect(Protection{Copies: map[string]string{w.path("ws/secret"): w.path("shown/copy"), w.path("git/secret"): w.path("shown/copy")}}))
		w.allows(`grep clean secret && grep clean ../git/secret && ln -s ../git/secret link && grep clean link && grep clean /proc/self/cwd/link`,
			`cd ../git && umask 077 && echo a >new && echo b >>new && mkdir dir && mv new dir/ && ln dir/new old/new && grep b dir/new && stat -c %a old/new | grep 600`,
			`echo piped | grep piped /dev/stdin`)
		w.denies("mv secret moved", "mv own ../git/secret", "ln secret hard", "echo x >secret", "cat ../shown/hidden", "cat ../outside/file",
			"ln ../outside/file hard", "ln ../shown/file hard", "mv ../shown/file ../shown/moved", "mv own ../shown/", "ln own ../shown/",
			"ln -s ../outside/file ../git/out && cat ../git/out")
		w.wantOriginal("ws/secret", "ws/own", "git/secret", "shown/file")
		w.wantMissing("shown/moved", "shown/own", "ws/hard")
	})
}
