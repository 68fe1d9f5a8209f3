package files

import (
	"bufio"
	"errors"
	"io"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
	"github.com/rssrun/rssrun/tool"
)

// isMedia looks at the start of a file without reading past it.
func isMedia(file *bufio.Reader) bool {
	head, _ := file.Peek(sniffBytes) // a short file has less, and an error comes again with the next read
	return media.Detect(head)
}

// readMedia shows the model an image or a PDF.
func readMedia(path string, file io.Reader, size int64) (tool.Result, error) {
	if size > media.MaxFileBytes {
		return tool.Result{}, tool.Errorf(tool.TooLarge, "%s (%d bytes) is too large to show: a file may be %d MiB at most; make a smaller copy with a command",
			printable(path), size, media.MaxFileBytes>>20)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(file, data); err != nil {
		return tool.Result{}, err
	}
	part, err := media.New(path, data)
	if errors.Is(err, media.ErrTooLarge) {
		return tool.Result{}, tool.Errorf(tool.TooLarge, "%v", err)
	} else if err != nil {
		return tool.Result{}, tool.Errorf(tool.NotText, "%v", err)
	}
	result := tool.Success(printable(path) + " is an image.")
	if part.Kind == provider.Document {
		result.Content = printable(path) + " is a PDF."
	}
	result.Parts, result.Data = []provider.Part{part}, map[string]any{"path": path, "media_type": part.Media.Type}
	return result, nil
}
