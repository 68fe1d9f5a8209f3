package rssrun

import "unsafe"

//go:wasmimport rssrun_v1 call
func hostCall(request unsafe.Pointer, size uint32) uint32

//go:wasmimport rssrun_v1 reply
func hostReply(buffer unsafe.Pointer)

func exchange(request []byte) Value {
	reply := make([]byte, hostCall(unsafe.Pointer(&request[0]), uint32(len(request))))
	hostReply(unsafe.Pointer(&reply[0]))
	return Value(unsafe.String(&reply[0], len(reply))) // it may be megabytes
}
