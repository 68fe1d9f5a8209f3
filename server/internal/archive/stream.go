package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
)

const (
	blockSize = 512
	gzipMagic = "\x1f\x8b"
)

// A stream reads an archive's entries. All of its errors but io.EOF are an [*Error].
type stream struct {
	tar    *tar.Reader
	source *counter
	format string // what it looks like, if that is something other than tar
}

func openStream(body io.Reader, limits Limits) (*stream, error) {
	buffered := bufio.NewReaderSize(body, 64<<10)
	head, err := buffered.Peek(6)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(err)
	}
	// Headers and padding take room too, and must not go on for ever.
	s := &stream{source: &counter{from: buffered, limit: limits.Bytes + int64(limits.Entries)*8*blockSize + 1<<20}}
	for magic, format := range map[string]string{"PK\x03\x04": "zip", "\x28\xb5\x2f\xfd": "zstd", "\xfd7zXZ": "xz", "BZh": "bzip2"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			s.format = format
		}
	}
	if bytes.HasPrefix(head, []byte(gzipMagic)) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, explain(err)
		}
		s.source.from = &members{unzipped, buffered}
	}
	s.tar = tar.NewReader(s.source)
	return s, nil
}

// next returns io.EOF only at the end of an archive that is whole, or of no bytes at all.
func (s *stream) next() (*tar.Header, error) {
	if _, err := io.Copy(io.Discard, s); err != nil {
		return nil, err
	}
	start := (s.source.read + blockSize - 1) / blockSize * blockSize
	header, err := s.tar.Next()
	switch {
	case err == nil, errors.Is(err, tar.ErrInsecurePath):
		return header, nil
	case errors.Is(err, io.EOF) && s.source.read > 0 && s.source.read < start+blockSize:
		return nil, explain(io.ErrUnexpectedEOF) // package tar does not miss the closing block
	case errors.Is(err, io.EOF):
		return nil, s.finish()
	case start == 0 && s.format != "":
		return nil, errorf("the body is a %s file; send a tar archive, gzipped or not", s.format)
	case start == 0 && (errors.Is(err, tar.ErrHeader) || s.source.ended):
		return nil, errorf("the body is not a tar archive, gzipped or not")
	}
	return nil, explain(err)
}

// finish reads to the end, where gzip has its checksum.
func (s *stream) finish() error {
	for rest := make([]byte, 16<<10); ; {
		n, err := s.source.Read(rest)
		if len(bytes.Trim(rest[:n], "\x00")) > 0 {
			return errorf("the body goes on after its archive has ended; send one archive")
		} else if err != nil {
			return explain(err)
		}
	}
}

// Read reads the content of the current entry.
func (s *stream) Read(p []byte) (int, error) {
	n, err := s.tar.Read(p)
	return n, explain(err)
}

func explain(err error) error {
	switch _, explained := errors.AsType[*Error](err); {
	case err == nil, explained, errors.Is(err, io.EOF):
		return err
	case errors.Is(err, tar.ErrHeader), errors.Is(err, tar.ErrFieldTooLong), errors.Is(err, gzip.ErrChecksum):
		return errorf("the archive is damaged: %v", err)
	}
	return errorf("the archive is cut short or damaged")
}

type counter struct {
	from        io.Reader
	read, limit int64
	ended       bool
}

func (c *counter) Read(p []byte) (int, error) {
	if c.read > c.limit {
		return 0, &Error{Message: "the archive has far more headers or padding than files", TooLarge: true}
	}
	n, err := c.from.Read(p)
	c.read, c.ended = c.read+int64(n), errors.Is(err, io.EOF)
	return n, err
}

// members reads gzip members for as long as one follows another. Package gzip would
// fail on the zeros with which bsdtar pads what it writes to a pipe.
type members struct {
	current *gzip.Reader
	source  *bufio.Reader
}

func (m *members) Read(p []byte) (int, error) {
	m.current.Multistream(false)
	n, err := m.current.Read(p)
	if errors.Is(err, io.EOF) {
		if head, _ := m.source.Peek(2); string(head) == gzipMagic {
			err = m.current.Reset(m.source)
		}
	}
	return n, err
}
