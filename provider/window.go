package provider

import "github.com/rssrun/rssrun/provider/catalog"

// Window returns the input tokens that a hosted model is known to take, or 0.
// It is a starting point: an overflow corrects it. Open models are left out,
// because their window is the server's choice. See [catalog.Limits].
func Window(model string) int {
	window, _ := catalog.Limits("", model)
	return window
}
