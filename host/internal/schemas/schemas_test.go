package schemas_test

import (
	"testing"

	"github.com/rssrun/rssrun/host/internal/schemas"
	"github.com/rssrun/rssrun/host/internal/wire"
)

func TestOnlyAnUnusableSchemaIsARefusal(t *testing.T) {
	var cache schemas.Cache
	request := &wire.ValidateRequest{Schema: []byte(`{"required":["n"],"type":"object"}`), Text: new(`So: {"n":1}`)}
	if reply, err := cache.Validate(t.Context(), request); err != nil || reply.Valid || reply.Problem == "" {
		t.Errorf("got %+v, %v", reply, err)
	}
	request.Extract = true
	if reply, err := cache.Validate(t.Context(), request); err != nil || string(reply.Value) != `{"n":1}` {
		t.Errorf("got %+v, %v", reply, err)
	}
	request.Schema = []byte(`{"type":7}`)
	if _, err := cache.Validate(t.Context(), request); err == nil {
		t.Error("the schema was taken")
	}
}
