package fetch

import (
	"bufio"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/tool"
)

// readBody returns a body without its compression. It never returns part of one, which could end inside a secret.
func readBody(response *http.Response, maxBytes int) (body []byte, err error) {
	wireBytes := bufio.NewReader(response.Body)
	if _, err := wireBytes.Peek(1); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var plain io.Reader = wireBytes
	switch coding := strings.ToLower(strings.Join(response.Header.Values("Content-Encoding"), ", ")); coding {
	case "", "identity":
	case "gzip", "x-gzip":
		plain, err = gzip.NewReader(wireBytes)
	case "deflate":
		plain, err = zlib.NewReader(wireBytes)
	default: // it could not be searched for secrets
		err = tool.Errorf(tool.Failed, "the response has the encoding %.40q, which was not asked for", coding)
	}
	if err != nil {
		return nil, err
	}
	if plain != io.Reader(wireBytes) {
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
	}
	if body, err = io.ReadAll(io.LimitReader(plain, int64(maxBytes)+1)); len(body) > maxBytes {
		return nil, tool.Errorf(tool.TooLarge, "the response's body is over %d bytes; max_bytes may be up to %d", maxBytes, maxBodyBytes)
	}
	return body, err
}

// asText returns a body in UTF-8 without a byte-order mark, or false if it is not text.
func asText(body []byte, contentType string) (string, bool) {
	_, parameters, _ := mime.ParseMediaType(contentType) // without a charset, the bytes decide
	declared := encoding.Nop
	switch strings.ToLower(parameters["charset"]) {
	case "utf-16", "utf-16le":
		declared = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf-16be":
		declared = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "iso-8859-1", "latin1", "windows-1252":
		if !utf8.Valid(body) { // servers say this of UTF-8 by default
			declared = charmap.Windows1252
		}
	}
	decoder := transform.Transformer(declared.NewDecoder())
	if strings.HasPrefix(contentType, "text/") || parameters["charset"] != "" || strings.Contains(contentType, "json") || strings.Contains(contentType, "xml") {
		decoder = unicode.BOMOverride(decoder)
	}
	text, _, err := transform.Bytes(decoder, body)
	return string(text), err == nil && utf8.Valid(text) && !strings.Contains(string(text), "\x00")
}

func (e *exchange) replyOf(response *http.Response, body []byte, hide func(string) string, marker string) wire.FetchReply {
	reply := wire.FetchReply{Status: response.StatusCode, Headers: map[string]string{}, URL: hide(e.movedTo)}
	for name, values := range response.Header {
		separator := ", "
		if name == "Set-Cookie" { // whose dates have commas
			separator, values = "\n", withoutCookieValues(values, marker)
		}
		// A value is known for a secret by its name, so they are redacted as one line.
		name = strings.ToLower(name)
		hidden := make([]string, len(values))
		for i, value := range values {
			line := hide(name + ": " + strings.ToValidUTF8(value, "\uFFFD"))
			_, hidden[i], _ = strings.Cut(line, ": ")
		}
		reply.Headers[hide(name)] = strings.Join(hidden, separator)
	}
	text, isText := asText(body, response.Header.Get("Content-Type"))
	// The bytes of a text with a secret are never given, since it could not be found in UTF-16.
	if isText && (!e.exact || text == string(body) || hide(text) != text) {
		reply.Body = hide(text)
	} else {
		reply.Base64 = base64.StdEncoding.EncodeToString([]byte(hide(string(body))))
	}
	return reply
}

// withoutCookieValues keeps cookies' names and attributes. A session's cookie is as good as the credential that it was given for.
func withoutCookieValues(cookies []string, marker string) []string {
	hidden := make([]string, len(cookies))
	for i, cookie := range cookies {
		pair, _, _ := strings.Cut(cookie, ";")
		if name, value, _ := strings.Cut(pair, "="); len(value) >= minSecretBytes {
			cookie = name + "=" + marker + cookie[len(pair):]
		}
		hidden[i] = cookie
	}
	return hidden
}

// resultOf is what events and hooks get of a reply. The whole is in the journal's step.
func resultOf(reply *wire.FetchReply, size int) tool.Result {
	const shownRunes = 2000
	outcome := fmt.Sprintf("%s, %d bytes", strings.TrimSpace(fmt.Sprint(reply.Status, " ", http.StatusText(reply.Status))), size)
	start := fmt.Sprintf("%.*s", shownRunes, reply.Body)
	result := tool.Success(strings.TrimSpace(outcome + "\n" + start))
	result.Data, result.Truncated = map[string]any{"status": reply.Status, "bytes": size}, len(start) < len(reply.Body)
	return result
}
