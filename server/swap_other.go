//go:build !linux

package server

func flush(string) error { return nil }

func exchange(string, string) bool { return false }
