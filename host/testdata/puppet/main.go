//go:build wasip1

// Puppet sends the requests in its input, in order, and finishes with their
// replies. A string in the input is a stunt instead.
package main

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

//go:wasmimport rssrun_v1 call
func call(request unsafe.Pointer, size uint32) uint32

//go:wasmimport rssrun_v1 reply
func reply(buffer unsafe.Pointer)

func send(request string) rssrun.Value {
	bytes := []byte(request)
	answer := make([]byte, call(unsafe.Pointer(&bytes[0]), uint32(len(bytes))))
	reply(unsafe.Pointer(&answer[0]))
	return rssrun.Value(answer)
}

func main() {
	var replies []any
	for _, item := range send(`{"op":"run.context"}`).Get("input").Items() {
		stunt, argument, _ := strings.Cut(item.String(), " ")
		switch stunt {
		case "":
			replies = append(replies, send(string(item)))
		case "raw":
			replies = append(replies, send(argument))
		case "fetch": // the first artifact that the main thread names
			_, rest, _ := strings.Cut(string(send(`{"op":"thread.read"}`)), "artifact://")
			id, _, _ := strings.Cut(rest, ".")
			replies = append(replies, send(`{"op":"artifact.read","artifact":"`+argument+id+`"}`))
		case "print":
			println(argument)
		case "panic":
			panic(argument)
		case "exit":
			status, _ := strconv.Atoi(argument)
			os.Exit(status)
		case "sleep":
			duration, _ := time.ParseDuration(argument)
			time.Sleep(duration)
		case "dice":
			_ = rssrun.Emit("dice", strconv.Itoa(rand.Int())+" "+time.Now().String())
		case "repeat":
			for {
				send(argument)
			}
		case "spin":
			for {
			}
		}
	}
	_ = rssrun.Finish("puppet", rssrun.JSON(replies))
}
