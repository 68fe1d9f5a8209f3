//go:build !unix

package cli

func keepOwnerAccess() {}
