package admission

import "testing"

func TestAnImageIsNeverMostlyGaps(t *testing.T) {
	const memory = 1 << 30
	far := segment{offset: memory - 1, content: []byte("z")}
	if image, ok := imageOf([]segment{far}, memory); !ok || len(image.Content) != pageSize {
		t.Errorf("one byte made an image of %d", len(image.Content))
	}
	if image, ok := imageOf([]segment{{content: []byte("a")}, far}, memory); ok {
		t.Errorf("two bytes made an image of %d", len(image.Content))
	}
}
