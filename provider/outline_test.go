package provider

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestAnOutlineFollowsEditsToWhatHasBeenEncoded(t *testing.T) {
	chance := rand.New(rand.NewPCG(3, 4))
	var thread []*Message
	for turn := range 500 {
		message := NewText(User, fmt.Sprint(turn))
		switch chance.IntN(40) {
		case 0:
			message.Parts[0].Media = &Media{Pages: 1}
		case 1:
			message.Role = Assistant
		default:
			if turn%2 == 0 {
				message.Role, message.Origin = Assistant, fmt.Sprint("model", chance.IntN(3))
				message.Parts = append(message.Parts, Part{Kind: ToolCall, Name: fmt.Sprint("tool", chance.IntN(60)), Arguments: "{}"})
			}
		}
		if at := chance.IntN(len(thread) + 1); turn%20 == 19 {
			thread = slices.Replace(thread, at, min(at+chance.IntN(3), len(thread)), message)
		} else {
			thread = append(thread, message)
		}
		var want Outline
		for i, m := range thread {
			for _, part := range m.Parts {
				want.Bytes, want.MediaTokens = want.Bytes+len(part.Text+part.Name+part.Arguments), want.MediaTokens+part.Media.Tokens()
				if part.Kind == ToolCall && !slices.Contains(want.Called, part.Name) {
					want.Called = append(want.Called, part.Name)
				}
			}
			if m.Origin != "" && !slices.Contains(want.Origins, m.Origin) {
				want.Origins = append(want.Origins, m.Origin)
			}
			if m.Role == Assistant && len(m.Parts) == 1 {
				want.Concluded = i + 1
			}
		}
		if got := OutlineOf(thread); !reflect.DeepEqual(got, want) {
			t.Fatalf("turn %d:\n got %+v\nwant %+v", turn, got, want)
		}
		AppendWire(nil, thread, "", func(body [][]byte, _ []*Message) [][]byte { return body })
	}
}
