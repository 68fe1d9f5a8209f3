// Package js holds the TypeScript that is bundled with every JavaScript loop.
package js

import "embed"

// Files holds the SDK, which starts at template/rssrun.ts, and the globals in runtime.
//
//go:embed template/rssrun*.ts runtime
var Files embed.FS
