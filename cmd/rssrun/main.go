// Command rssrun runs an LLM agent's loop as confined, journaled WebAssembly.
package main

import (
	"os"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/cli"
	_ "github.com/rssrun/rssrun/internal/timerslack/onerun" // acts in its init
)

func main() {
	collectRarelyWhileSmall()
	os.Exit(cli.Main(os.Args[1:]))
}
