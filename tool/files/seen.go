package files

import (
	"encoding/hex"
	"strconv"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/tool"
)

// A file's version is a digest of its bytes, empty if it does not exist, or this.
const oversized = "oversized"

func versionOf(digest []byte) string { return hex.EncodeToString(digest[:16]) }

func versionOfBytes(raw []byte) string {
	digest := blake3.Sum256(raw)
	return versionOf(digest[:])
}

// A view is what a run knows of a file. The zero view knows nothing.
type view struct {
	version string
	// unread is the first line of that version that the run has not been shown,
	// zero if there is none, or missedChange.
	unread int
}

// missedChange marks a file that was patched after a change which the run has yet to read.
const missedChange = -1

func lastView(call tool.Call, path string) view {
	unread, _ := strconv.Atoi(recall(call, "unread:"+path)) // zero if there is no note
	return view{recall(call, "file:"+path), unread}
}

// notes returns what a result must remember to replace an earlier view with this one.
func (v view) notes(path string, earlier view) map[string]string {
	if v == earlier {
		return nil
	}
	notes := map[string]string{"file:" + path: v.version}
	if v.unread != 0 {
		notes["unread:"+path] = strconv.Itoa(v.unread)
	} else if earlier.unread != 0 {
		notes["unread:"+path] = ""
	}
	return notes
}

func recall(call tool.Call, key string) string {
	if call.Recall == nil {
		return ""
	}
	return call.Recall(key)
}

// afterRead returns the view once a page of some version has been shown.
func (v view) afterRead(version string, p *page) view {
	if v.version != version || v.unread == missedChange {
		v = view{version, 1}
	}
	switch {
	case v.unread == 0 || v.unread < p.first || p.cut:
	case p.ended && p.last >= p.scanned:
		v.unread = 0
	default:
		v.unread = max(v.unread, p.last+1)
	}
	return v
}

// stale reports whether the file has a change that the run has not read. One
// that is gone, as after the run's own rm or mv, has nothing to lose.
func (f *target) stale() bool {
	return f.exists() && f.seen.version != "" && (f.seen.version != f.version || f.seen.unread == missedChange)
}

// changedByRun reports whether a stale file was last changed by the run itself.
func (f *target) changedByRun(call tool.Call) bool {
	return f.seen.version == f.version || parseActivity(recall(call, ActivityKey)).covers(f.changed)
}

// readInFull reports whether the run has been shown all of the file, or wrote it.
func (f *target) readInFull() bool { return f.seen == view{version: f.version} }

// unreadAfterPatch is what a patch leaves unread: it shows nothing, and moves lines.
func (f *target) unreadAfterPatch() int {
	switch {
	case f.stale():
		return missedChange
	case f.readInFull():
		return 0
	}
	return 1
}

func staleError(path, happened string) error {
	return tool.Errorf(tool.StaleRead, "%s has %s since you last saw it, so nothing was written. "+
		"Call read_file on it, then make your edit again", printable(path), happened)
}
