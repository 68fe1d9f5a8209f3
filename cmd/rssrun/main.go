// Command rssrun runs an LLM agent's loop as confined, journaled WebAssembly.
package main

import (
	"os"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
