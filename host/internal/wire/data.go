package wire

// FetchRequest is an HTTP request to a host that the user has allowed.
type FetchRequest struct {
	Header
	// URL starts with http:// or https://.
	URL string `json:"url" sdk:"required"`
	// Method is GET by default.
	Method string `json:"method"`
	// Headers is an object of strings.
	Headers map[string]string `json:"headers"`
	// Body is text to send.
	Body string `json:"body"`
	// Base64 is bytes to send, in place of a body.
	Base64 string `json:"base64"`
	// TimeoutMs bounds the whole exchange.
	TimeoutMs Milliseconds `json:"timeout_ms"`
	// MaxBytes bounds the response's body.
	MaxBytes int `json:"max_bytes"`
	// Exact asks for the response's own bytes, as base64 if its text would differ from them.
	Exact bool `json:"exact,omitempty"`
	// NoRedirects returns a redirect instead of following it.
	NoRedirects bool `json:"no_redirects,omitempty"`
}

// A FetchReply is an HTTP response, of any status.
type FetchReply struct {
	// Status is a code such as 200.
	Status int `json:"status"`
	// Headers is an object of strings, with names in lower case.
	Headers map[string]string `json:"headers"`
	// Body is the response's text.
	Body string `json:"body"`
	// Base64 has the bytes instead, if they are not text.
	Base64 string `json:"base64,omitempty"`
	// URL is where redirects led, if any were followed.
	URL string `json:"url,omitempty"`
}

// ReadFileRequest names a file of the workspace, or a part of one.
type ReadFileRequest struct {
	Header
	// Path is the file.
	Path string `json:"path" sdk:"required"`
	// Offset is where to start, in bytes.
	Offset int64 `json:"offset"`
	// Limit bounds the bytes to read. By default the rest is read, or refused with too_large if it does not fit in a reply.
	Limit int `json:"limit"`
}

// FileContent is what a file holds, without numbering or cuts.
type FileContent struct {
	// Text holds whole characters.
	Text string `json:"text"`
	// Base64 has the bytes instead, if they are not text.
	Base64 string `json:"base64,omitempty"`
	// Next is where the next part starts. At the end it equals size.
	Next int64 `json:"next"`
	// Size counts the bytes of the whole file.
	Size int64 `json:"size"`
}

// ListFilesRequest picks files of the workspace.
type ListFilesRequest struct {
	Header
	// Path is the folder to look in, at any depth. The default is the workspace.
	Path string `json:"path"`
	// Glob keeps the files that match it, as in search_files.
	Glob string `json:"glob"`
	// After is the next of the page before.
	After string `json:"after"`
	// Limit bounds the files of one page.
	Limit int `json:"limit"`
}

// A Listing is a page of files.
type Listing struct {
	// Files are sorted by path.
	Files []FileEntry `json:"files"`
	// Next asks for the next page, as after. It is empty on the last.
	Next string `json:"next,omitempty"`
}

// A FileEntry is a file in a list.
type FileEntry struct {
	// Path is relative to the workspace, with forward slashes.
	Path string `json:"path"`
	// Size counts its bytes.
	Size int64 `json:"size"`
}
