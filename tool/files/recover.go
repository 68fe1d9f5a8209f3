package files

import (
	"context"
	"encoding/json"

	"github.com/rssrun/rssrun/tool"
)

// An intent is enough to tell from the file alone whether an edit was made,
// because a write is atomic, and comes after its backup is durable.
type intent struct {
	Path      []byte `json:"path"` // which need not be UTF-8
	Before    string `json:"before"`
	After     string `json:"after"`
	Alias     []byte `json:"alias,omitempty"`
	WasUnread int    `json:"was_unread,omitempty"`
	outcome
}

func (f *target) intent(raw []byte, done outcome) string {
	encoded, _ := json.Marshal(intent{[]byte(f.path), f.version, versionOfBytes(raw), []byte(f.alias), f.seen.unread, done})
	return string(encoded)
}

// recoverEdit implements [tool.Tool.Recover].
func (t *toolset) recoverEdit(ctx context.Context, encoded string) (result *tool.Result, untouched bool) {
	var meant intent
	if json.Unmarshal([]byte(encoded), &meant) != nil {
		return nil, false
	}
	_ = t.Root.SettleWrite(string(meant.Path)) // a stray file does not change what became of the edit
	f, err := t.loadTarget(ctx, tool.Call{}, string(meant.Path))
	if err != nil {
		return nil, false
	}
	if f.version == meant.After {
		return new(meant.result(location{path: f.path, alias: string(meant.Alias)}, f.raw, meant.WasUnread)), false
	}
	return nil, f.version == meant.Before
}
