package media

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/provider"
)

// A PDF is scanned, not parsed. A parser that follows its references and trusts its sizes
// lets a small damaged file take all of the host's memory, or never finish.

const maxInflatedBytes = 64 << 20 // over all of a file's object streams

var (
	encryptKey   = lazyregexp.New(`/Encrypt(\s+\d+\s+\d+\s+R|\s*<<)`)
	objectStream = lazyregexp.New(`/Type\s*/ObjStm\b`)
	pageObject   = lazyregexp.New(`/Type\s*/Page\b`)
	pageTree     = lazyregexp.New(`/Type\s*/Pages\b`)
	countKey     = lazyregexp.New(`/Count\s+(\d{1,9})(\s+\d+\s+R)?`)
)

// isPDF allows for junk before the header, as PDF readers do, but not for text that only mentions it.
func isPDF(data []byte) bool {
	head := data[:min(len(data), 2048)]
	before, version, found := bytes.Cut(head[:min(len(head), 1024)], []byte("%PDF-"))
	if !found || len(version) < 2 || version[1] != '.' {
		return false
	}
	if len(bytes.Trim(before, " \t\r\n\ufeff")) == 0 {
		return true
	}
	// Writers put bytes beyond ASCII in a comment on the second line, to show that the file is binary.
	start := version[:min(len(version), 16)]
	return bytes.Contains(version, []byte(" obj")) && bytes.Contains(start, []byte("%")) && len(bytes.ToValidUTF8(start, nil)) < len(start)-2
}

func checkPDF(data []byte) (_ *provider.Media, description string, err error) {
	const split = "split it, or extract its text with a command such as pdftotext"
	if len(data) > MaxPDFBytes {
		return nil, "", fmt.Errorf("%w: a PDF may be %d MiB at most; %s", ErrTooLarge, MaxPDFBytes>>20, split)
	}
	data = data[bytes.Index(data, []byte("%PDF-")):]
	if end := bytes.LastIndex(data, []byte("%%EOF")); end < 0 || bytes.Contains(data[end:], []byte(" obj")) {
		return nil, "", errors.New("a PDF that is damaged or cut short (its end is missing); download or save it again")
	}
	if encryptKey().Match(withoutStreams(data, nil)) {
		return nil, "", errors.New("an encrypted PDF, which models do not take; save a copy without the password, as `qpdf --decrypt` does")
	}
	pages := countPages(data)
	switch {
	case pages == 0:
		return nil, "", errors.New("a PDF that is damaged (no page was found in it); download or save it again")
	case pages > MaxPDFPages:
		return nil, "", fmt.Errorf("%w: it has %d pages, and a PDF may have %d at most; %s", ErrTooLarge, pages, MaxPDFPages, split)
	case pages == 1:
		description = "a PDF document of 1 page"
	default:
		description = fmt.Sprintf("a PDF document of %d pages", pages)
	}
	return &provider.Media{Type: "application/pdf", Data: data, Pages: pages}, description, nil
}

// withoutStreams returns a PDF's objects without the content of their streams, which may
// hold anything, even another PDF. If there is a budget, it inflates the streams that hold objects.
func withoutStreams(data []byte, budget *int64) []byte {
	var objects bytes.Buffer
	for {
		before, rest, found := cutAtStream(data)
		if objects.Write(before); !found {
			return objects.Bytes()
		}
		var content []byte
		content, data, _ = bytes.Cut(rest, []byte("endstream"))
		if budget == nil || *budget <= 0 || !objectStream().Match(before) {
			continue
		}
		if inflated, err := zlib.NewReader(bytes.NewReader(bytes.TrimLeft(content, "\r\n"))); err != nil {
			objects.Write(content) // it is not compressed
		} else {
			size, _ := objects.ReadFrom(io.LimitReader(inflated, *budget)) // what comes before any damage counts
			*budget -= size
		}
	}
}

// cutAtStream finds the keyword that follows a dictionary.
func cutAtStream(data []byte) (before, after []byte, found bool) {
	const keyword = "stream"
	for from := 0; ; {
		at := bytes.Index(data[from:], []byte(keyword))
		if at < 0 {
			return data, nil, false
		}
		gap := data[from : from+at]
		if from += at + len(keyword); bytes.HasSuffix(bytes.TrimSpace(gap), []byte(">>")) {
			return data[:from-len(keyword)], data[from:], true
		}
	}
}

// countPages takes the largest count of a page tree, since a file that was edited may hold
// a page several times. With no such count, it counts the pages.
func countPages(data []byte) (pages int) {
	const nearby, mostTrees = 4096, 1000
	objects := withoutStreams(data, new(int64(maxInflatedBytes)))
	for _, at := range pageTree().FindAllIndex(objects, mostTrees) {
		before, after := objects[max(at[0]-nearby, 0):at[0]], objects[at[1]:min(at[1]+nearby, len(objects))]
		after, _, _ = bytes.Cut(after, []byte(">>"))
		before = before[bytes.LastIndex(before, []byte("<<"))+1:]
		for _, side := range [][]byte{before, after} {
			if count := countKey().FindSubmatch(side); count != nil && len(count[2]) == 0 {
				number, _ := strconv.Atoi(string(count[1]))
				pages = max(pages, number)
			}
		}
	}
	if pages == 0 {
		pages = len(pageObject().FindAllIndex(objects, 100_000))
	}
	return pages
}
