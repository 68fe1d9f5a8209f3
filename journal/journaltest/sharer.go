package journaltest

import (
	"fmt"
	"testing"

	"github.com/rssrun/rssrun/journal"
)

func aPieceLastsAsLongAsWhatRefersToIt(t *testing.T, open func() journal.Store) {
	store, ctx := open(), t.Context()
	sharer, ok := store.(journal.Sharer)
	if !ok {
		return // it is optional
	}
	create(t, store, "keeps the program")
	add := func(id string, piece journal.Piece) (journal.Lease, error) {
		piece.Data = []byte("<" + piece.Digest + ">")
		return store.Create(ctx, journal.Run{ID: id, Program: "digest", Pieces: []string{piece.Digest}, NewPieces: []journal.Piece{piece}}, batch(1, 1))
	}
	chain := func(digest string) (text string) {
		pieces, err := sharer.Pieces(ctx, digest)
		if err != nil {
			expect(t, err, journal.ErrNotFound)
			return "gone"
		}
		for _, piece := range pieces {
			text += fmt.Sprintf("%s%s%s ", piece.Base, piece.Data, piece.Digest)
		}
		return text
	}
	_, err := add("a", journal.Piece{Digest: "2", Base: "1"})
	expect(t, err, journal.ErrNotFound)
	var leases []journal.Lease
	for i, piece := range []journal.Piece{{Digest: "1", Needs: []string{"old"}}, {Digest: "2", Base: "1"}, {Digest: "2", Base: "1"}, {Digest: "3", Base: "1"}} {
		lease, err := add(string(rune('a'+i)), piece)
		expect(t, err, nil)
		leases = append(leases, lease)
	}
	expect(t, store.Remove(ctx, leases[0]), nil)
	expect(t, store.Remove(ctx, leases[1]), nil)
	same(t, chain("2"), "<1>1 1<2>2 ")
	expect(t, store.Remove(ctx, leases[2]), nil)
	same(t, chain("2")+chain("3"), "gone<1>1 1<3>3 ")
	same(t, fmt.Sprint(store.Needed(ctx, "old")), "true <nil>")
	expect(t, store.Remove(ctx, leases[3]), nil)
	same(t, chain("1")+chain("3"), "gonegone")
	same(t, fmt.Sprint(store.Needed(ctx, "old")), "false <nil>")
}
