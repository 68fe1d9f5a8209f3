package pack

import (
	"errors"

	"github.com/klauspost/compress/zstd"
)

// window reaches from the end of the engine's memory to the start of a dictionary.
const window = 32 << 20

// Compress packs a part of the engine. What the part shares with the dictionary, which may be nil, takes little room.
func Compress(part, dictionary []byte) ([]byte, error) {
	options := []zstd.EOption{zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(window)}
	if dictionary != nil {
		options = append(options, zstd.WithEncoderDictRaw(1, dictionary))
	}
	encoder, err := zstd.NewWriter(nil, options...)
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(part, nil), nil
}

// Decompress undoes [Compress].
func Decompress(packed, dictionary []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderDictRaw(1, dictionary))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(packed, nil)
}

// Interpreter is CPython, once it has started and imported the common modules.
type Interpreter struct {
	// Code is from [Code], and Library is an [Image] that is not deflated.
	Code, Memory, Library []byte
}

// Compress returns the parts as they are committed. The memory holds much of the library, and is packed against it.
func (i Interpreter) Compress() (packed Interpreter, err error) {
	var errs [3]error
	packed.Library, errs[0] = Compress(i.Library, nil)
	packed.Code, errs[1] = Compress(i.Code, nil)
	packed.Memory, errs[2] = Compress(i.Memory, i.Library)
	return packed, errors.Join(errs[:]...)
}

// Decompress undoes [Interpreter.Compress].
func (i Interpreter) Decompress() (whole Interpreter, err error) {
	var errs [3]error
	whole.Library, errs[0] = Decompress(i.Library, nil)
	whole.Code, errs[1] = Decompress(i.Code, nil)
	whole.Memory, errs[2] = Decompress(i.Memory, whole.Library)
	return whole, errors.Join(errs[:]...)
}
