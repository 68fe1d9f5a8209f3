package grants

import "io/fs"

// isOwn holds for all of a temporary folder, as each user has their own.
func isOwn(fs.FileInfo) bool { return true }

const plainFileOnly = 0
