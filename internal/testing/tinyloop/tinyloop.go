// Package tinyloop makes loops for tests that need no compiler.
package tinyloop

import "encoding/binary"

// Of assembles a module that makes these requests in turn, and so compiles in no time.
func Of(requests ...string) string {
	sized := func(content string) string { return string(binary.AppendUvarint(nil, uint64(len(content)))) + content }
	constant := func(n int) string { return string([]byte{0x41, byte(n) | 0x80, byte(n >> 7)}) }
	var code, data string
	for _, request := range requests {
		code += constant(len(data)) + constant(len(request)) + "\x10\x00\x1a" // call, drop
		data += request
	}
	return "\x00asm\x01\x00\x00\x00" +
		"\x01" + sized("\x02\x60\x02\x7f\x7f\x01\x7f\x60\x00\x00") +
		"\x02" + sized("\x01"+sized("rssrun_v1")+sized("call")+"\x00\x00") +
		"\x03" + sized("\x01\x01") +
		"\x05" + sized("\x01\x00\x01") +
		"\x07" + sized("\x02"+sized("memory")+"\x02\x00"+sized("_start")+"\x00\x01") +
		"\x0a" + sized("\x01"+sized("\x00"+code+"\x0b")) +
		"\x0b" + sized("\x01\x00\x41\x00\x0b"+sized(data))
}
