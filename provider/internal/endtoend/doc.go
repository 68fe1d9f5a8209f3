// Package endtoend holds the tests that drive the built binary against each
// vendor's mock. They are here because the mocks are internal to provider.
package endtoend
