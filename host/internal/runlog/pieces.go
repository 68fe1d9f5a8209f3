package runlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/tool"
)

// These fail only on bad options, and are safe for concurrent use.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18), zstd.WithAllLitEntropyCompression(true))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// share moves what a continued run has in common with those before it from its first entry to the run's pieces.
// It returns the entry to store.
func share(run *journal.Run, first *state.Entry) (_ *state.Entry, err error) {
	extend := func(chain []state.Piece, next state.Piece) (digest string) {
		if len(chain) > 0 {
			digest = chain[len(chain)-1].Digest
		}
		data, failure := plainjson.Marshal(next)
		if err = errors.Join(err, failure); string(data) == "{}" {
			return digest
		}
		piece := journal.Piece{Base: digest, Data: packer().EncodeAll(data, nil), Needs: next.Ancestors}
		piece.Digest = digestOf(piece)
		run.NewPieces = append(run.NewPieces, piece)
		return piece.Digest
	}
	s, stored := *first.Setup, *first
	s.Shared = &state.Shared{
		Offer:     extend(nil, state.Piece{Tools: s.Tools, ToolInstructions: s.ToolInstructions, Instructions: s.Instructions, Skills: s.Skills}),
		History:   extend(s.NextHistory()),
		Ancestors: extend(s.Chains.Ancestors, s.NextAncestors()),
	}
	s.Tools, s.ToolInstructions, s.Instructions, s.Skills, s.History, s.Notes, s.Ancestors = []tool.Spec{}, nil, "", nil, nil, nil, nil
	run.Pieces, run.Needs, stored.Setup = s.Shared.Digests(), nil, &s
	return &stored, err
}

func digestOf(piece journal.Piece) string {
	return fmt.Sprintf("%x", state.Digest(append([]byte(piece.Base+"\n"), piece.Data...)))
}

// readAncestors fills in those of a setup, if they are shared.
func (r Reader) readAncestors(ctx context.Context, id string, s *state.Setup) (err error) {
	if s == nil || s.Shared == nil {
		return nil
	}
	s.Chains.Ancestors, err = r.chain(ctx, id, s.Shared.Ancestors)
	for _, piece := range s.Chains.Ancestors {
		s.Ancestors = append(s.Ancestors, piece.Ancestors...)
	}
	return err
}

// readShared undoes [share], so that the setup stands alone.
func (r Reader) readShared(ctx context.Context, id string, s *state.Setup) error {
	if s == nil || s.Shared == nil {
		return nil
	}
	offer, err := r.chain(ctx, id, s.Shared.Offer)
	if err != nil {
		return err
	}
	for _, piece := range offer {
		s.Tools, s.ToolInstructions, s.Instructions, s.Skills = append(s.Tools, piece.Tools...), piece.ToolInstructions, piece.Instructions, piece.Skills
	}
	if s.Chains.History, err = r.chain(ctx, id, s.Shared.History); err != nil {
		return err
	}
	s.Notes = map[string]string{}
	for _, piece := range s.Chains.History {
		s.History = append(s.History, piece.History...)
		maps.Copy(s.Notes, piece.Notes)
	}
	err = r.readAncestors(ctx, id, s)
	s.Shared = nil
	return err
}

// chain reads and checks the pieces of a run that end in the one with a digest.
func (r Reader) chain(ctx context.Context, id, last string) ([]state.Piece, error) {
	if last == "" {
		return nil, nil
	}
	sharer, ok := r.Store.(journal.Sharer)
	if !ok {
		return nil, fmt.Errorf("run %s shares its conversation with others, and the store is no journal.Sharer: %w", id, errors.ErrUnsupported)
	}
	stored, err := sharer.Pieces(ctx, last)
	if errors.Is(err, journal.ErrNotFound) {
		_, err = r.Store.Run(ctx, id) // it may have been removed meanwhile
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	pieces, reached := make([]state.Piece, len(stored)), ""
	var data []byte
	for i, piece := range stored {
		if piece.Base != reached || piece.Digest != digestOf(piece) {
			break
		}
		if data, err = unpacker().DecodeAll(piece.Data, data[:0]); err != nil || json.Unmarshal(data, &pieces[i]) != nil {
			break
		}
		pieces[i].Digest, reached = piece.Digest, piece.Digest
	}
	if reached != last {
		return nil, fmt.Errorf("%w: a part of the conversation before run %s is missing or altered; restore the store from a backup, or remove the run", journal.ErrDamaged, id)
	}
	return pieces, nil
}
