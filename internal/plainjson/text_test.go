package plainjson

import (
	"encoding/json"
	"testing"
)

func FuzzATextIsDecodedAsAStringWouldBe(f *testing.F) {
	for _, seed := range []string{
		`""`, `"plain é 😀"`, `"\"\\\/\b\f\n\r\t"`, `"\u0000\u00E9\u2028\ufffd"`, `"\ud83d\ude00"`, `"\ud83d"`, `"\ude00\ud83d\ud83d\ude00\u0041"`,
		`"\ud83d\\ude00"`, "\"\xff\xf0\x9f\\n\"", `"\u12"`, `"\x"`, `null`, `7`, ` "spaced" `, `["a"]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		got, want := Text("unset"), "unset"
		gotErr, wantErr := json.Unmarshal(encoded, &got), json.Unmarshal(encoded, &want)
		if string(got) != want || (gotErr == nil) != (wantErr == nil) {
			t.Errorf("got %q, %v; want %q, %v", got, gotErr, want, wantErr)
		}
	})
}
