package draft

import (
	"os"

	"golang.org/x/sys/unix"
)

// flush makes all that is in a folder durable, far sooner than a sync of each file would.
func flush(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}
