//go:build unix && !linux

package proctree

func processClock() uint64 { return 0 }

// members returns the tree's process groups. A process that has left its group
// is not found.
func (t *tree) members() []int { return t.liveGroups() }
