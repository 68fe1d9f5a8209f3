package server

import (
	"encoding/base64"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

const (
	maxAttachments         = 20
	maxAttachmentNameBytes = 255
)

// An attachment is a file that comes with a prompt.
type attachment struct {
	Name string `json:"name"`
	Data string `json:"data"` // base64
}

func partsOf(attachments []attachment) (parts []provider.Part, err error) {
	if len(attachments) > maxAttachments {
		return nil, invalid("a run may have %d attachments at most; put more in its workspace", maxAttachments)
	}
	for i, given := range attachments {
		if given.Name == "" || len(given.Name) > maxAttachmentNameBytes {
			return nil, invalid("attachment %d needs a name of up to %d bytes", i+1, maxAttachmentNameBytes)
		}
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(given.Data, "=\r\n"))
		if err != nil {
			return nil, invalid("the data of attachment %q is not plain base64", given.Name)
		}
		part, err := media.Attachment(given.Name, data)
		if err != nil {
			return nil, invalid("attachment %d: %.500s", i+1, err.Error())
		}
		parts = append(parts, part)
	}
	return parts, nil
}
