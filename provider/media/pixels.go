package media

import (
	"image"
	"image/draw"
)

// shrink returns a copy that fits in a square, each pixel the mean of the area that it covers.
// It holds one row at a time: x/image's scalers need 32 bytes for each pixel of a half-scaled copy.
func shrink(source image.Image, edge int) *image.RGBA {
	bounds := source.Bounds()
	width, height := bounds.Dx(), bounds.Dy()
	longest := max(width, height)
	if longest <= edge {
		whole := image.NewRGBA(image.Rect(0, 0, width, height))
		draw.Draw(whole, whole.Rect, source, bounds.Min, draw.Src)
		return whole
	}
	small := image.NewRGBA(image.Rect(0, 0, max(width*edge/longest, 1), max(height*edge/longest, 1)))
	columns, rows := shares(width, small.Rect.Dx()), shares(height, small.Rect.Dy())
	row := image.NewRGBA(image.Rect(0, 0, width, 1))
	narrow, sum := make([]float32, small.Stride+4), make([]float32, small.Stride)
	for y, down := range rows {
		draw.Draw(row, row.Rect, source, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		clear(narrow)
		for x, across := range columns {
			to, from := (*[8]float32)(narrow[4*across.index:]), (*[4]uint8)(row.Pix[4*x:])
			r, g, b, a := float32(from[0]), float32(from[1]), float32(from[2]), float32(from[3])
			to[0], to[1], to[2], to[3] = to[0]+r*across.own, to[1]+g*across.own, to[2]+b*across.own, to[3]+a*across.own
			to[4], to[5], to[6], to[7] = r*across.next, g*across.next, b*across.next, a*across.next
		}
		for i := range sum {
			sum[i] += narrow[i] * down.own
		}
		if y == height-1 || rows[y+1].index != down.index {
			for i := range sum {
				small.Pix[down.index*small.Stride+i], sum[i] = uint8(min(sum[i]+0.5, 255)), narrow[i]*down.next
			}
		}
	}
	return small
}

// A share is the weight of a source pixel in the smaller picture's pixel at index, and in the next.
type share struct {
	index     int
	own, next float32
}

func shares(from, to int) []share {
	all := make([]share, from)
	for i := range all {
		index := i * to / from
		own := min(to, (index+1)*from-i*to)
		all[i] = share{index, float32(own) / float32(from), float32(to-own) / float32(from)}
	}
	return all
}

// flatten makes a picture opaque. Servers that drop the alpha channel turn a black
// drawing on nothing into a black square. It names the backdrop, if that shows bare anywhere.
func flatten(picture *image.RGBA) (backdrop string) {
	if picture.Opaque() {
		return ""
	}
	var light, cover int64
	bare := false
	for p := picture.Pix; len(p) > 0; p = p[4:] {
		light, cover, bare = light+int64(min(p[0], p[1], p[2])), cover+int64(p[3]), bare || p[3] == 0
	}
	backdrop = "white"
	level := 255
	if light*10 > cover*9 { // what is drawn is white itself
		backdrop, level = "grey", 96
	}
	for p := picture.Pix; len(p) > 0; p = p[4:] {
		if p[3] < 255 {
			through := level * int(255-p[3]) / 255
			for channel := range 3 {
				p[channel] = uint8(min(int(p[channel])+through, 255))
			}
			p[3] = 255
		}
	}
	if !bare {
		return ""
	}
	return backdrop
}

// firstTransposed is the first of the EXIF orientations that swap width and height.
const firstTransposed = 5

// orient turns a picture upright, given its EXIF orientation.
func orient(picture *image.RGBA, orientation int) *image.RGBA {
	if orientation < 2 {
		return picture
	}
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	transposed := orientation >= firstTransposed
	if transposed {
		width, height = height, width
	}
	mirrored, flipped := orientation%4 >= 2, orientation%4 == 3 || orientation%4 == 0
	upright := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			fromX, fromY := x, y
			if mirrored {
				fromX = width - 1 - x
			}
			if flipped {
				fromY = height - 1 - y
			}
			if transposed {
				fromX, fromY = fromY, fromX
			}
			upright.SetRGBA(x, y, picture.RGBAAt(fromX, fromY))
		}
	}
	return upright
}
