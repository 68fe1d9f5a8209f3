//go:build !wasip1

package rssrun

func exchange([]byte) Value {
	panic("a loop runs only under rssrun: build it with GOOS=wasip1 GOARCH=wasm")
}
