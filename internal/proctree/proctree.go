// Package proctree starts programs outside any sandbox, and ends them with all
// that they started: when asked to, or when this process dies.
//
// It cleans up, and does not confine. On Unix a process can escape by leaving
// its group and, on Linux, its parent and its environment too.
//
// The sandbox finds its processes in its own way, but reads /proc and ends them through this package.
package proctree

import "os"

// A Command is a program to start, with its whole environment.
type Command struct {
	Path                  string
	Argv, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File
	// EndLock, if set, is a file that outlasts this process's death until the launcher's processes have
	// ended, and is then written to. It replaces an earlier one. Windows ends them at once, and ignores it.
	EndLock *os.File
}
