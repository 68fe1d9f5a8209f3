package source

import "path/filepath"

// addPythonTypings gives editors the SDK as stubs, in the folder where they look for those.
// A loop cannot import a stub, so the copy never hides the SDK that is inside the engine.
func addPythonTypings(files map[string][]byte) error {
	sdk := map[string][]byte{}
	err := addEmbedded(sdk, "python/rssrun", filepath.Join("typings", "rssrun"))
	for name, content := range sdk {
		files[name+"i"] = content
	}
	return err
}
