package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

// readPrompt returns a prompt's words, with each file that it mentions named in its place, and what the
// editor sent along. A link is only named: the model reads it with a tool, under the run's rules.
func readPrompt(blocks []sdk.ContentBlock, folder string) (text string, attachments []provider.Part, err error) {
	var words strings.Builder
	for i, block := range blocks {
		piece, part, err := readBlock(block, folder)
		if err != nil {
			return "", nil, invalidParams(err.Error())
		}
		if part != nil {
			attachments = append(attachments, *part)
		}
		if sofar := words.String(); sofar != "" && piece != "" && !isSpace(sofar[len(sofar)-1]) && !isSpace(piece[0]) {
			if block.Text != nil && blocks[i-1].Text != nil {
				words.WriteByte('\n')
			} else {
				words.WriteByte(' ')
			}
		}
		words.WriteString(piece)
	}
	switch text = words.String(); {
	case strings.TrimSpace(text) != "":
		return text, attachments, nil
	case len(attachments) == 0:
		return "", nil, invalidParams("the prompt is empty")
	}
	return "See what is attached.", attachments, nil
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func readBlock(block sdk.ContentBlock, folder string) (words string, attachment *provider.Part, err error) {
	var part provider.Part
	switch {
	case block.Text != nil:
		return block.Text.Text, nil, nil
	case block.ResourceLink != nil:
		return nameOf(block.ResourceLink.Uri, folder), nil, nil
	case block.Image != nil:
		name := "image"
		if block.Image.Uri != nil {
			name = cmp.Or(nameOf(*block.Image.Uri, folder), name)
		}
		part, err = decode(name, block.Image.Data, media.New)
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		resource := block.Resource.Resource.TextResourceContents
		if words = nameOf(resource.Uri, folder); strings.TrimSpace(resource.Text) == "" {
			return words, nil, nil // an empty file
		}
		part, err = media.Attachment(words, []byte(resource.Text))
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		resource := block.Resource.Resource.BlobResourceContents
		words = nameOf(resource.Uri, folder)
		part, err = decode(words, resource.Blob, media.Attachment)
	default:
		err = errors.New("a prompt takes text, images, files and links, but no audio or other content")
	}
	return words, &part, err
}

func decode(name, encoded string, check func(string, []byte) (provider.Part, error)) (provider.Part, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return provider.Part{}, fmt.Errorf("%.200q is not base64: %w", name, err)
	}
	return check(name, data)
}

// nameOf returns a file's path as the tools take it, with the lines that are meant. Any other address stays as it is.
func nameOf(uri, folder string) string {
	address, err := url.Parse(uri)
	switch {
	case strings.HasPrefix(uri, "data:"): // the content itself
		return "data"
	case err != nil || address.Scheme != "file" || address.Host != "" && address.Host != "localhost":
		return uri
	}
	path := filepath.FromSlash(address.Path)
	if len(path) > 1 && filepath.VolumeName(path[1:]) != "" { // /C:/...
		path = path[1:]
	}
	if relative, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	if address.Fragment != "" {
		path += "#" + address.Fragment
	}
	return path
}
