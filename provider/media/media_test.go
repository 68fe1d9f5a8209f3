package media_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

var red = color.NRGBA{255, 0, 0, 255}

// card is of one colour, with a red top left quarter.
func card(width, height int, ground color.Color) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.NewUniform(ground), image.Point{}, draw.Src)
	draw.Draw(picture, image.Rect(0, 0, width/2, height/2), image.NewUniform(red), image.Point{}, draw.Src)
	return picture
}

func asPNG(picture image.Image) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, picture)
	return out.Bytes()
}

func withOrientation(picture image.Image, orientation byte) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, picture, nil)
	exif := "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00where I live"
	return slices.Concat([]byte{0xff, 0xd8, 0xff, 0xe1, 0, byte(len(exif) + 2)}, []byte(exif), out.Bytes()[2:])
}

func pdf(body string) []byte { return []byte("%PDF-1.7\n" + body + "\nstartxref\n0\n%%EOF\n") }

func pages(count int) string {
	return fmt.Sprintf("2 0 obj\n<< /Count %d /Kids [3 0 R] /Type /Pages >>\nendobj\n", count)
}

func objectStream(objects string) string {
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	_, _ = writer.Write([]byte(objects))
	_ = writer.Close()
	return "5 0 obj\n<</Type/ObjStm/Filter/FlateDecode>>stream\r\n" + packed.String() + "\nendstream\nendobj\n"
}

func shown(t *testing.T, data []byte) (provider.Part, image.Image) {
	t.Helper()
	part, err := media.New("f.bin", data)
	if err != nil {
		t.Fatal(err)
	}
	picture, format, err := image.Decode(bytes.NewReader(part.Media.Data))
	if err != nil || part.Media.Type != "image/"+format || picture.Bounds().Size() != image.Pt(part.Media.Width, part.Media.Height) {
		t.Fatalf("%s is not the %s that it holds: %v", part.Text, format, err)
	}
	return part, picture
}

func wantColour(t *testing.T, picture image.Image, x, y int, want color.Color) {
	t.Helper()
	r, g, b, a := picture.At(x, y).RGBA()
	wr, wg, wb, wa := want.RGBA()
	for _, difference := range []int{int(r) - int(wr), int(g) - int(wg), int(b) - int(wb), int(a) - int(wa)} {
		if max(difference, -difference) > 8<<8 {
			t.Errorf("(%d, %d) is %v, want %v", x, y, picture.At(x, y), want)
			return
		}
	}
}

func TestASmallImageIsSentAsItIs(t *testing.T) {
	data := asPNG(card(40, 20, color.White))
	if part, _ := shown(t, data); !bytes.Equal(part.Media.Data, data) || part.Text != `["f.bin": a PNG image of 40x20 pixels]` {
		t.Errorf("got %s, of %d bytes", part.Text, part.Media.Size)
	}
}

func TestALargeImageIsScaledEvenly(t *testing.T) {
	for _, c := range [][4]int{{2001, 21, 2000, 20}, {30, 7001, 8, 2000}, {9000, 4, 2000, 1}} {
		grey := color.Gray{200}
		part, picture := shown(t, asPNG(card(c[0], c[1], grey)))
		if picture.Bounds().Size() != image.Pt(c[2], c[3]) || !strings.Contains(part.Text, fmt.Sprintf("from %dx%d", c[0], c[1])) {
			t.Fatal(part.Text)
		}
		for y := range c[3] {
			for x := c[2]/2 + 1; x < c[2]; x++ {
				if got := color.GrayModel.Convert(picture.At(x, y)); got != grey {
					t.Fatalf("%s: (%d, %d) is %v", part.Text, x, y, got)
				}
			}
		}
	}
}

func TestAPhotoIsTurnedUprightAndLosesItsEXIF(t *testing.T) {
	// Where the stored top left corner belongs, in orientations 1 to 8.
	for i, corner := range []image.Point{{2, 2}, {61, 2}, {61, 29}, {2, 29}, {2, 2}, {29, 2}, {29, 61}, {2, 61}} {
		part, picture := shown(t, withOrientation(card(64, 32, color.White), byte(i+1)))
		wantColour(t, picture, corner.X, corner.Y, red)
		if (part.Media.Width == 32) != (i >= 4) || bytes.Contains(part.Media.Data, []byte("where I live")) {
			t.Errorf("orientation %d: %s", i+1, part.Text)
		}
	}
}

func TestADrawingStandsOutFromItsBackdrop(t *testing.T) {
	_, picture := shown(t, asPNG(card(8, 8, color.Transparent)))
	wantColour(t, picture, 7, 7, color.White)
	white := image.NewNRGBA(image.Rect(0, 0, 8, 8))
	white.Set(0, 0, color.White)
	_, picture = shown(t, asPNG(white))
	wantColour(t, picture, 7, 7, color.Gray{96})
}

func TestGIFAndWebPAreConverted(t *testing.T) {
	var still bytes.Buffer
	_ = gif.Encode(&still, card(32, 32, color.White), nil)
	files := map[string][]byte{"gif": still.Bytes()}
	for _, name := range []string{"lossy.webp", "animated.webp"} {
		files[name], _ = os.ReadFile("testdata/" + name)
	}
	for name, data := range files {
		part, picture := shown(t, data)
		wantColour(t, picture, 2, 2, red)
		wantColour(t, picture, 29, 29, color.White)
		if part.Media.Type == "image/gif" || strings.Contains(part.Text, "first frame") != (name == "animated.webp") {
			t.Errorf("%s: %s as %s", name, part.Text, part.Media.Type)
		}
	}
}

func TestPagesAreCounted(t *testing.T) {
	embedded := "9 0 obj\n<< >>\nstream\n" + pages(70) + "/Encrypt 1 0 R\nendstream\n"
	for body, want := range map[string]int{
		pages(3) + "<< /Type /Outlines /Count 50 >>":               3,
		objectStream(pages(12)):                                    12,
		pages(2) + embedded:                                        2,
		"<</Type/Pages/Count 77 0 R>><</Type/Page>><</Type/Page>>": 2,
	} {
		if part, err := media.New("f", append([]byte("\r\n"), pdf(body)...)); err != nil || part.Media.Pages != want || part.Media.Data[0] != '%' {
			t.Errorf("%q: got %s, %v", body, part.Text, err)
		}
	}
}

func TestABadFileGetsItsReason(t *testing.T) {
	whole := asPNG(card(64, 64, color.White))
	bomb := slices.Clone(whole)
	copy(bomb[16:], "\x00\x00\xff\xff\x00\x00\xff\xff")
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	for _, c := range []struct {
		data   []byte
		reason string
		is     error
	}{
		{bomb, "65535x65535 pixels", media.ErrTooLarge},
		{whole[:len(whole)/2], "cut short", nil},
		{pdf(pages(101)), "101 pages", media.ErrTooLarge},
		{pdf(pages(1))[:40], "cut short", nil},
		{pdf(pages(1) + "trailer << /Encrypt 4 0 R >>"), "encrypted", nil},
		{pdf(""), "no page", nil},
		{[]byte("PK\x03\x04\x00"), "nor text", media.ErrUnsupported},
		{nil, "empty", nil},
	} {
		_, err := media.Attachment("f", c.data)
		if err == nil || !strings.Contains(err.Error(), c.reason) || c.is != nil && !errors.Is(err, c.is) {
			t.Errorf("want %q, got %v", c.reason, err)
		}
	}
}

func TestAttachedTextCannotCloseItsFence(t *testing.T) {
	part, err := media.Attachment("a.png", []byte("\xff\xfe`\x00`\x00`\x00\r\x00\n\x00"))
	if want := "Attached file \"a.png\":\n````\n```\n````"; err != nil || part.Kind != provider.Text || part.Text != want {
		t.Errorf("got %q, %v", part.Text, err)
	}
}

func FuzzNew(f *testing.F) {
	animated, _ := os.ReadFile("testdata/animated.webp")
	for _, seed := range [][]byte{asPNG(card(4, 4, color.Transparent)), withOrientation(card(4, 2, red), 6), animated, pdf(pages(2)), pdf(objectStream(pages(2)))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if part, err := media.New("f", data); err == nil && (part.Media.Digest != media.Digest(part.Media.Data) || max(part.Media.Width, part.Media.Height) > 2000) {
			t.Error(part.Text)
		}
	})
}
