package main

import (
	"os"
	"strings"
)

// fetchAndRead makes a GET and a POST to the URL in the model's answer, reads a file, and finishes with the replies, refused or not.
func fetchAndRead(answer string) {
	_, url, _ := strings.Cut(answer, "fetch from ")
	url, _, _ = strings.Cut(url, `"`)
	var got []string
	for _, request := range []string{
		`{"op":"http.fetch","url":"` + url + `"}`, `{"op":"http.fetch","method":"POST","url":"` + url + `"}`, `{"op":"file.read","path":"patched"}`,
	} {
		os.Stdout.WriteString(request + "\n")
		reply, _ := replies.ReadString('\n')
		got = append(got, strings.TrimSpace(reply))
	}
	call(`{"op":"run.finish","value":[` + strings.Join(got, ",") + `]}`)
}
