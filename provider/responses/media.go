package responses

import (
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/payload"
)

// mediaBlock serves a user's message and a function's output alike.
func mediaBlock(part provider.Part) any {
	if part.Kind == provider.Document {
		return map[string]string{"type": "input_file", "filename": payload.PDFName(part), "file_data": payload.DataURL(part.Media)}
	}
	return map[string]string{"type": "input_image", "detail": "auto", "image_url": payload.DataURL(part.Media)}
}
