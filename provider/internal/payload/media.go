package payload

import (
	"encoding/base64"
	"path"
	"strings"

	"github.com/rssrun/rssrun/provider"
)

// HasData reports whether a part is an image or a PDF that can be sent. One without its data is only described.
func HasData(part provider.Part) bool { return part.Media != nil && len(part.Media.Data) > 0 }

// DataURL is how both of OpenAI's protocols carry a file.
func DataURL(media *provider.Media) string {
	return "data:" + media.Type + ";base64," + base64.StdEncoding.EncodeToString(media.Data)
}

// PDFName is a part's name without its folders, and with the extension by which servers tell a file's type.
func PDFName(part provider.Part) string {
	name := path.Base(strings.ReplaceAll(part.Name, `\`, "/"))
	if name = strings.TrimSuffix(name, path.Ext(name)); name == "" || name == "/" {
		name = "document"
	}
	return name + ".pdf"
}
