// Package prebuild makes the Wasm modules that are committed and embedded, for
// the programs that go generate runs.
//
// They judge staleness by the source, not by the Wasm, so that another Go
// release does not put a new binary into the history.
package prebuild

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"
)

// Main runs a generator as a program with the flag -check.
func Main(generate func(check bool) error) {
	check := flag.Bool("check", false, "fail if a module is stale, and write nothing")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*check); err != nil {
		log.Fatal(err)
	}
}

// SourceDigest covers the files' base names and contents, in order.
func SourceDigest(paths []string) (string, error) {
	hash := blake3.New()
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%s %d\n%s", filepath.Base(path), len(content), content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// Build compiles the program in dir to packedFile, whose name ends in .zst, and
// returns the digest of the Wasm.
func Build(dir, packedFile string) (digest string, err error) {
	output, err := filepath.Abs(strings.TrimSuffix(packedFile, ".zst"))
	if err != nil {
		return "", err
	}
	defer os.Remove(output)
	if _, err := Go(dir, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", output); err != nil {
		return "", err
	}
	wasm, err := os.ReadFile(output)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", blake3.Sum256(wasm)), Pack(packedFile, wasm)
}

// Pack writes content to a file, compressed with zstd.
func Pack(packedFile string, content []byte) error {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return err
	}
	return os.WriteFile(packedFile, encoder.EncodeAll(content, nil), 0o644)
}

// Refresh calls build unless the file stamp holds digest, the digest of the source, and then writes it there.
// With check it fails instead, and tells the reader to run go generate on pkg.
func Refresh(check bool, pkg, stamp, digest string, build func() error) error {
	digest += "\n"
	if built, _ := os.ReadFile(stamp); string(built) == digest {
		return nil
	}
	if check {
		return fmt.Errorf("%s does not match the source: run go generate %s", stamp, pkg)
	}
	if err := build(); err != nil {
		return err
	}
	return os.WriteFile(stamp, []byte(digest), 0o644)
}

// Go runs the go command in dir, with Wasm as its target, and returns what it prints.
func Go(dir string, args ...string) ([]byte, error) {
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = dir, os.Stderr
	command.Env = append(command.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	return command.Output()
}
