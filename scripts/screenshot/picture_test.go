package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestThePictureHasWhatATerminalWouldShow(t *testing.T) {
	full := strings.Repeat("x", columns)
	svg := draw(screen("\x1b[?7lspinner\r\x1b[K\x1b[31ma<b\x1b[0m\tc\r\n" + "a " + full + "y\r\n"))
	var got []string
	for _, match := range regexp.MustCompile(`<text .*?>(.*)</text>`).FindAllStringSubmatch(svg, -1) {
		got = append(got, match[1])
	}
	if want := []string{`<tspan fill="#ff7b72">a&lt;b</tspan>     c`, "a ", full, "y"}; !slices.Equal(got, want) {
		t.Errorf("got rows %q, want %q", got, want)
	}
}
