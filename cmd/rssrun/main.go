// Command rssrun runs an LLM agent's loop as confined, journaled WebAssembly.
package main

import (
	"os"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/cli"
	_ "github.com/rssrun/rssrun/cmd/rssrun/internal/quickstart" // spares a start its garbage collections
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
