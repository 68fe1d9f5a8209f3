package sandbox

import (
	"fmt"
	"os"
)

// readEnvironmentOf lets Seatbelt's probe be tested on Linux.
func readEnvironmentOf(pid int) error {
	_, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return err
}
