package schema

import "testing"

func TestASharedSchemaChecksWhileItIsBusy(t *testing.T) {
	text := []byte(`{"type": "integer", "title": "shared"}`)
	first, err := Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	second, _ := Compile(text)
	if first != second {
		t.Error("one text was compiled twice")
	}
	defer first.locked().mu.Unlock()
	if second.Check(t.Context(), []byte("1")) != nil || second.Check(t.Context(), []byte("true")) == nil {
		t.Error("the check is wrong")
	}
}
