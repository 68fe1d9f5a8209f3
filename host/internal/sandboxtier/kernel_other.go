//go:build !linux

package sandboxtier

func mountsInNamespace() bool { return false }

func landlockIsUnhindered() bool { return false }
