package checkpoint

import (
	"io/fs"
	"os"
)

func hasOtherLinks(fs.FileInfo) bool { return false }

func giveTo(*os.File, fs.FileInfo) {}
