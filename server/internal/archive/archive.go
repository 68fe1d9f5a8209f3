// Package archive turns a folder into a tar archive and back. It trusts neither: an
// archive writes nothing outside its folder, and a folder's links are never followed.
package archive

import "fmt"

// maxDepth bounds how deep folders nest, since each on the way is held open.
const maxDepth = 128

// Limits bound what an archive unpacks to.
type Limits struct {
	Bytes   int64 // of the files' content
	Entries int   // files, folders and links
}

// An Error is a fault of the archive or the folder, and not of this machine. It names only paths inside them.
type Error struct {
	Message string
	// TooLarge says that the archive is sound so far, but over its [Limits].
	TooLarge bool
}

func (e *Error) Error() string { return e.Message }

func errorf(format string, args ...any) *Error { return &Error{Message: fmt.Sprintf(format, args...)} }
