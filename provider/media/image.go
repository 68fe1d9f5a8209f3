package media

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"strings"
	"sync"

	"golang.org/x/image/webp"

	"github.com/rssrun/rssrun/provider"
)

const (
	// maxEdge is Anthropic's limit once a request has over 20 images. OpenAI scales to 2048.
	maxEdge = 2000
	// maxImageBytes stays under Anthropic's 5 MB after base64.
	maxImageBytes = 3500 << 10

	maxPixels       = 128 << 20
	maxDecodedBytes = 400 << 20
)

type format struct {
	name     string
	sentAs   string // the type, if every server takes the format. Local ones often lack GIF and WebP.
	config   func(io.Reader) (image.Config, error)
	decode   func(io.Reader) (image.Image, error)
	metadata func([]byte) metadata
}

func formatOf(head []byte) *format {
	has := func(at int, text string) bool { return bytes.HasPrefix(head[min(at, len(head)):], []byte(text)) }
	switch {
	case has(0, "\x89PNG\r\n\x1a\n"):
		return &format{"PNG", "image/png", png.DecodeConfig, png.Decode, pngMetadata}
	case has(0, "\xff\xd8\xff"):
		return &format{"JPEG", "image/jpeg", jpeg.DecodeConfig, jpeg.Decode, jpegMetadata}
	case (has(0, "GIF87a") || has(0, "GIF89a")) && bytes.IndexByte(head, 0) >= 0: // text may start with those words
		return &format{"GIF", "", gif.DecodeConfig, gif.Decode, gifMetadata}
	case has(0, "RIFF") && has(8, "WEBPVP8"):
		return &format{"WebP", "", webp.DecodeConfig, decodeWebP, webpMetadata}
	}
	return nil
}

// decoding lets one image at a time take memory, however many calls run side by side.
var decoding sync.Mutex

// fitImage leaves an image as it is, if every server would show it as a person sees it.
func fitImage(f *format, data []byte) (_ *provider.Media, description string, err error) {
	if len(data) > MaxFileBytes {
		return nil, "", errFileSize()
	}
	if f.name == "PNG" {
		data = withoutBadChunks(data)
	}
	decoding.Lock()
	defer decoding.Unlock()
	meta := f.metadata(data)
	source, err := f.decodeBounded(data, meta)
	if err != nil {
		return nil, "", err
	}
	size := source.Bounds().Size()
	picture := shrink(source, maxEdge)
	var notes []string
	if picture.Rect.Size() != size {
		if meta.orientation >= firstTransposed {
			size.X, size.Y = size.Y, size.X
		}
		notes = append(notes, fmt.Sprintf("scaled down from %dx%d", size.X, size.Y))
	}
	if backdrop := flatten(picture); backdrop != "" {
		notes = append(notes, "with its transparent parts shown "+backdrop)
	}
	if meta.animated {
		notes = append(notes, "the first frame of an animation")
	}
	picture = orient(picture, meta.orientation)
	fitted := &provider.Media{Type: f.sentAs, Data: data, Width: picture.Rect.Dx(), Height: picture.Rect.Dy()}
	// EXIF data never goes out: it may say where a photo was taken.
	if len(notes) > 0 || meta.hasEXIF || f.sentAs == "" || len(data) > maxImageBytes {
		if fitted.Type, fitted.Data, err = encode(picture, meta.lossy); err != nil {
			return nil, "", fmt.Errorf("an image that cannot be converted: %w", err)
		}
	}
	what := fmt.Sprintf("a %s image of %dx%d pixels", f.name, fitted.Width, fitted.Height)
	return fitted, strings.Join(append([]string{what}, notes...), ", "), nil
}

// decodeBounded goes by the header first, since a few bytes can claim gigabytes of pixels.
func (f *format) decodeBounded(data []byte, meta metadata) (decoded image.Image, err error) {
	damaged := func(cause any) error {
		return fmt.Errorf("a %s image that is damaged, cut short or of a kind that cannot be read (%v); save it again as PNG or JPEG", f.name, cause)
	}
	defer func() {
		if cause := recover(); cause != nil {
			decoded, err = nil, damaged(cause)
		}
	}()
	config, err := f.config(bytes.NewReader(data))
	if err != nil {
		return nil, damaged(err)
	}
	pixels := int64(config.Width) * int64(config.Height)
	if most := min(maxPixels, maxDecodedBytes/bytesAPixel(config.ColorModel, meta)); pixels > most || max(config.Width, config.Height) > 1<<20 {
		return nil, fmt.Errorf("%w: it has %dx%d pixels, and such an image may have %d million at most; scale it down or crop it",
			ErrTooLarge, config.Width, config.Height, most/1e6)
	}
	if decoded, err = f.decode(bytes.NewReader(data)); err != nil {
		return nil, damaged(err)
	} else if decoded.Bounds().Empty() {
		return nil, damaged("it has no pixels")
	}
	return decoded, nil
}

// bytesAPixel is about what the decoder holds.
func bytesAPixel(model color.Model, meta metadata) int64 {
	size := int64(4)
	if _, paletted := model.(color.Palette); paletted || model == color.GrayModel {
		size = 2
	} else if model == color.RGBA64Model || model == color.NRGBA64Model {
		size = 8
	}
	if meta.progressive {
		size *= 2
	}
	return size
}

// encode prefers PNG, which keeps small text sharp, unless the picture was lossy already or is too large that way.
func encode(picture *image.RGBA, lossy bool) (mediaType string, data []byte, err error) {
	var out bytes.Buffer
	if !lossy {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&out, picture); err != nil || out.Len() <= maxImageBytes {
			return "image/png", out.Bytes(), err
		}
	}
	for _, quality := range []int{85, 60, 30} { // even noise fits at the last
		out = bytes.Buffer{}
		if err = jpeg.Encode(&out, picture, &jpeg.Options{Quality: quality}); err != nil || out.Len() <= maxImageBytes {
			break
		}
	}
	return "image/jpeg", out.Bytes(), err
}
