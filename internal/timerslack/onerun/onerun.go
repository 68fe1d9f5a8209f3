// Package onerun widens the timer slack of the commands that drive one run. A
// server is left alone: it would lose throughput to blocked threads that are noticed late.
//
// It is a package of its own, with few imports, so that the restart comes
// before nearly all of the program's initialisation.
package onerun

import (
	"os"

	"github.com/rssrun/rssrun/internal/timerslack"
)

func init() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case "run", "resume", "approve", "deny", "fork":
		timerslack.Restart()
	}
}
