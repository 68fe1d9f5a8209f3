package programcache_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/vm"
)

// A program is compiled once, and can then run any number of times. A host
// would answer its requests; this example stops it at the first.
func Example() {
	ctx := context.Background()
	cache, err := programcache.Open("") // name a folder to keep compiled code for later processes
	if err != nil {
		log.Panic(err)
	}
	defer cache.Close()

	program, err := cache.Load(ctx, "builtin:coding")
	if err != nil {
		log.Panic(err)
	}
	err = program.Run(ctx, vm.Guest{Call: func(context.Context, []byte) (vm.Reply, error) {
		return vm.Reply{}, errors.New("stopped at its first request")
	}})
	fmt.Println(program.Name, err)
	// Output: builtin:coding stopped at its first request
}
