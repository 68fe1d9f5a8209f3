package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/programcache/source"
	"github.com/rssrun/rssrun/vm"
)

func newBuildCommand() *cobra.Command {
	var output string
	var sandbox *config.Flags
	cmd := &cobra.Command{
		Use:     "build PROGRAM -o FILE.wasm",
		Short:   "Write a program out as a Wasm module, and print its digest",
		Example: "  rssrun build myloop -o agent.wasm",
		Args:    takes("PROGRAM"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" || output == "-" { // standard output is for the digest
				return usageError(cmd, "missing -o FILE.wasm")
			}
			return untilSignal(cmd, func(ctx context.Context) error { return build(ctx, args[0], output, sandbox) })
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write")
	sandbox = addSandboxFlag(cmd, confinesBuilds)
	return cmd
}

func build(ctx context.Context, program, output string, sandbox *config.Flags) error {
	if source.Is(output) {
		return fmt.Errorf("-o %s is a source file or a folder; name a .wasm file", output)
	}
	wasm, digest, err := readProgram(ctx, program, sandbox)
	if err != nil {
		return err
	}
	if err := os.WriteFile(output, wasm, 0o666); err != nil {
		return fmt.Errorf("write the module: %w", err)
	}
	_, err = fmt.Println(digest)
	return failed(err)
}

func readProgram(ctx context.Context, ref string, sandbox *config.Flags) (wasm []byte, digest string, err error) {
	if !source.Is(ref) {
		return programcache.Read(ref)
	}
	loader, err := loaderFor(ref, nil, sandbox, display.NewScreen(os.Stderr))
	if err == nil {
		wasm, err = loader.Build(ctx, ref)
	}
	return wasm, vm.Digest(wasm), err
}
