package workspace

import (
	"path/filepath"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/internal/realpath"
)

// Scratches is the folder that holds, by run, the home and temporary folders of commands.
// It is not in the cache, because nothing can make their contents again.
func Scratches(stateDir string) string { return filepath.Join(realpath.Of(stateDir), "scratch") }

// RemoveScratch frees the home and temporary folders of a run that will start no more commands,
// unless a session holds them.
func RemoveScratch(stateDir, run string) error {
	if ScratchIsHeld(stateDir, run) {
		return nil
	}
	return grants.RemoveTree(filepath.Join(Scratches(stateDir), run))
}

// Rescued is the folder that keeps, until a run is removed, what its commands moved out of the user's reach.
func Rescued(stateDir, run string) string {
	return filepath.Join(realpath.Of(stateDir), "rescued", run)
}

// Rescue is [grants.Rescue] for a scratch in which no more commands will start, and the last run to use it.
func Rescue(stateDir, scratch, run string) (rescued bool, err error) {
	return grants.Rescue(filepath.Join(Scratches(stateDir), scratch), Rescued(stateDir, run))
}
