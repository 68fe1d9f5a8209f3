package provider

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestAppendWireFollowsEditsAndEncodesLittleAgain(t *testing.T) {
	chance, encoded, key := rand.New(rand.NewPCG(1, 2)), 0, "a"
	encode := func(body [][]byte, messages []*Message) [][]byte {
		for i, message := range messages {
			// As in a protocol whose turns span messages, a cut in the wrong place shows.
			if i == len(messages)-1 || messages[i+1].Role == Assistant {
				body = append(body, []byte("last "))
			}
			body, encoded = append(body, []byte(key+message.Text())), encoded+1
		}
		return body
	}
	var thread []*Message
	for turn := range 600 {
		message := NewText([]Role{User, Assistant, Tool}[chance.IntN(3)], strconv.Itoa(turn))
		switch at := chance.IntN(len(thread) + 1); {
		case turn < 500:
			thread = append(thread, message)
		case turn%50 == 49:
			key += "b"
		default:
			thread = slices.Replace(thread, at, min(at+chance.IntN(3), len(thread)), message)
		}
		encoded = 0
		pieces := AppendWire(nil, thread, key, encode)
		if turn == 499 && (encoded > 2*stretchLength || len(pieces) > 4*stretchLength) {
			t.Errorf("one more message took %d encodings and %d pieces", encoded, len(pieces))
		}
		if got, want := bytes.Join(pieces, nil), bytes.Join(encode(nil, thread), nil); !bytes.Equal(got, want) {
			t.Fatalf("turn %d:\n got %s\nwant %s", turn, got, want)
		}
	}
}
