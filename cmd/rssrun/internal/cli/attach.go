package cli

import (
	"fmt"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

// readAttachments reads the files that --attach names.
func readAttachments(paths []string) (parts []provider.Part, err error) {
	for _, path := range paths {
		part, err := media.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("--attach: %w", err)
		}
		parts = append(parts, part)
	}
	return parts, nil
}
