package provider

// Media is the content of an [Image] or a [Document] part. Package media makes such parts.
type Media struct {
	// Type is "image/png", "image/jpeg" or "application/pdf".
	Type string `json:"type"`
	// Digest is the BLAKE3 of Data in hex, and Size is its length.
	Digest string `json:"digest"`
	Size   int    `json:"size"`
	// Width and Height are an image's, in pixels.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Pages counts those of a PDF.
	Pages int `json:"pages,omitempty"`
	// Data is set in a part that is given to a host, and in a [Request]. Events
	// and stored messages lack it, since the host keeps it once, as an artifact.
	Data []byte `json:"-"`
}

// Tokens estimates what the content takes of a model's window. Vendors count
// differently, so it errs high. It is 0 for nil.
func (m *Media) Tokens() int {
	// Loops see these figures, and a resume works them out again, so they are part of the stored format.
	const leastTokens, pixelsAToken, tokensAPage = 85, 750, 2000
	if m == nil {
		return 0
	}
	return max(m.Width*m.Height/pixelsAToken+m.Pages*tokensAPage, leastTokens)
}

// MediaTokens is the sum of [Media.Tokens] over the message's images and PDFs, and 0 if it has none.
func (m *Message) MediaTokens() (total int) {
	for i := range m.Parts {
		total += m.Parts[i].Media.Tokens()
	}
	return total
}
