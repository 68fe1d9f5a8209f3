package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/rssrun/rssrun/programcache/internal/prebuild"
)

// A part is an entry file NAME.ts in webDir/parts. In packedDir it has NAME.js.zst, the digest
// of its source in NAME.source, and the licences of its packages in NAME.notice.
const (
	webDir    = sourceDir + "/web"
	packedDir = "parts"
)

func refreshParts(check bool) error {
	install := sync.OnceValue(func() error {
		return prebuild.Run(webDir, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
	})
	entries, _ := filepath.Glob(filepath.Join(webDir, "parts", "*.ts"))
	var names []string
	for _, entry := range entries {
		name := strings.TrimSuffix(filepath.Base(entry), ".ts")
		if strings.Contains(name, ".") { // types or tests
			continue
		}
		names = append(names, name)
		sum, err := partDigest(name)
		if err == nil {
			err = prebuild.Refresh(check, pkg, filepath.Join(packedDir, name+".source"), sum, func() error { return buildPart(name, install) })
		}
		if err != nil {
			return fmt.Errorf("the part %s: %w", name, err)
		}
	}
	return removeOthers(check, names)
}

// partDigest needs no packages on the disk, as the lock file stands for them.
func partDigest(name string) (string, error) {
	_, files, err := bundlePart(name, api.PackagesExternal)
	if err != nil {
		return "", err
	}
	lock, _ := filepath.Glob(filepath.Join(webDir, "package*.json"))
	return digest("parts.go", append(files, lock...))
}

func buildPart(name string, install func() error) error {
	if _, err := os.Stat(filepath.Join(webDir, "package.json")); err == nil {
		if err := install(); err != nil {
			return err
		}
	}
	code, files, err := bundlePart(name, api.PackagesBundle)
	if err != nil {
		return err
	}
	packed := filepath.Join(packedDir, name)
	return errors.Join(writePartNotice(packed+".notice", files), prebuild.Pack(packed+".js.zst", code))
}

// bundlePart returns an expression whose value is the part's exports, and the files that it read.
func bundlePart(name string, packages api.Packages) (code []byte, files []string, err error) {
	web, err := filepath.Abs(webDir)
	if err != nil {
		return nil, nil, err
	}
	result := api.Build(api.BuildOptions{
		AbsWorkingDir: web,
		EntryPoints:   []string{"./parts/" + name + ".ts"},
		Bundle:        true,
		Packages:      packages,
		Alias:         map[string]string{"rssrun": filepath.Join(web, "..", "template", "rssrun.ts")},
		Platform:      api.PlatformBrowser,
		Target:        api.ES2025,
		TsconfigRaw:   "{}",
		Format:        api.FormatIIFE,
		GlobalName:    "part",
		Banner:        map[string]string{"js": `(()=>{"use strict";`},
		Footer:        map[string]string{"js": "return part})()"},
		Charset:       api.CharsetUTF8,
		// Names stay, as scripts see those of classes.
		MinifyWhitespace: true,
		MinifySyntax:     true,
		LegalComments:    api.LegalCommentsInline,
		Metafile:         true,
	})
	if len(result.Errors) > 0 {
		return nil, nil, errors.New(strings.Join(api.FormatMessages(result.Errors, api.FormatMessagesOptions{}), ""))
	}
	var meta struct{ Inputs map[string]struct{} }
	if err := json.Unmarshal([]byte(result.Metafile), &meta); err != nil {
		return nil, nil, err
	}
	for _, input := range slices.Sorted(maps.Keys(meta.Inputs)) {
		if !strings.HasPrefix(input, "(disabled):") {
			files = append(files, webDir+"/"+input)
		}
	}
	return result.OutputFiles[0].Contents, files, nil
}

func writePartNotice(noticeFile string, files []string) error {
	packageOf := regexp.MustCompile(`^.*/node_modules/(@[^/]+/)?[^/]+`)
	var notice prebuild.Notice
	seen := map[string]bool{"": true}
	for _, file := range files {
		if dir := packageOf.FindString(file); !seen[dir] {
			seen[dir] = true
			if err := addPackage(&notice, dir); err != nil {
				return err
			}
		}
	}
	if notice.Len() == 0 {
		return os.RemoveAll(noticeFile)
	}
	return os.WriteFile(noticeFile, notice.Bytes(), 0o644)
}

func addPackage(notice *prebuild.Notice, dir string) error {
	var manifest struct {
		Name, Version   string
		License, Author any
	}
	data, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		return err
	}
	work, files := manifest.Name+" "+manifest.Version, prebuild.LicenceFiles(dir)
	if len(files) == 0 && manifest.License != nil {
		notice.Add(work, fmt.Appendf(nil, "It has no licence file. Its package.json gives the licence %v, and the author %v.", manifest.License, manifest.Author))
		return nil
	}
	return notice.AddFiles(work, files...)
}

// removeOthers removes what was packed for parts that are gone.
func removeOthers(check bool, names []string) error {
	files, _ := filepath.Glob(filepath.Join(packedDir, "*"))
	for _, file := range files {
		if name, _, _ := strings.Cut(filepath.Base(file), "."); slices.Contains(names, name) || name == "README" {
			continue
		}
		if check {
			return fmt.Errorf("%s has no source: run go generate %s", file, pkg)
		}
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	return nil
}
