package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

func TestAGalleryThatGrowsSendsWhatANewOneWould(t *testing.T) {
	chance, seeing := rand.New(rand.NewPCG(1, 2)), &sight{most: 12, refused: map[string]bool{"3": true}}
	loads := 0
	load := func(original *provider.Message, own []*exhibit) *provider.Message {
		loads++
		sent := provider.NewText(original.Role, "")
		for _, e := range own {
			if sent.Parts[0].Text += e.Name + e.obstacle; e.obstacle == "" {
				sent.Parts = append(sent.Parts, e.Part)
			}
		}
		return sent
	}
	sameText := func(a, b *provider.Message) bool { return a.Text() == b.Text() }
	var thread, earlier, earlierCopy []*provider.Message
	growing, grownLoads := newGallery(seeing), 0
	for turn := range 200 {
		result := provider.NewText(provider.Tool, "result")
		for i := range chance.IntN(3) {
			image := &provider.Media{Digest: fmt.Sprint(chance.IntN(10))}
			result.Parts = append(result.Parts, provider.Part{Kind: provider.Image, Name: fmt.Sprint(turn, i), Media: image})
		}
		thread = append(thread, provider.NewText(provider.Assistant, "call"), result)
		fresh := newGallery(seeing)
		fresh.extend(thread)
		want := fresh.render(load)
		loads = 0
		growing.extend(thread)
		got := growing.render(load)
		grownLoads += loads
		if !slices.EqualFunc(got, want, sameText) || growing.unseenTokens != fresh.unseenTokens || len(growing.unanswered()) != len(result.Parts)-1 {
			t.Fatalf("turn %d: the galleries differ", turn)
		}
		if count := len(growing.sentMedia()); count != len(fresh.shown) || count > seeing.most {
			t.Fatalf("turn %d: %d images are sent", turn, count)
		}
		if !slices.Equal(earlier, earlierCopy) {
			t.Fatalf("turn %d changed the request before it", turn)
		}
		earlier, earlierCopy = got, slices.Clone(got)
	}
	if grownLoads > len(thread) {
		t.Errorf("%d messages were made %d times", len(thread), grownLoads)
	}
	if growing.begins(thread[:10]) || growing.begins(append(thread[1:], thread[0])) || !growing.begins(append(thread, thread[0])) {
		t.Error("an edit was taken for growth, or growth for an edit")
	}
}
