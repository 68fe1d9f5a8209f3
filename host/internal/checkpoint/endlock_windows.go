package checkpoint

import "os"

// lockShared returns nil, since a job object ends the processes along with this one.
func lockShared(string) *os.File { return nil }
