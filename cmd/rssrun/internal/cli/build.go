package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/programcache/source"
	"github.com/rssrun/rssrun/vm"
)

func newBuildCommand() *cobra.Command {
	var output string
	var sandbox sandboxFlag
	cmd := &cobra.Command{
		Use:     "build PROGRAM -o FILE.wasm",
		Short:   "Write a program out as a Wasm module, and print its digest",
		Example: "  rssrun build myloop -o agent.wasm",
		Args:    takes("PROGRAM"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" || output == "-" { // standard output is for the digest
				return usageError(cmd, "missing -o FILE.wasm")
			}
			ctx, release := trapSignals(cmd.Context())
			defer release()
			return build(ctx, args[0], output, sandbox)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write")
	sandbox = addSandboxFlag(cmd, confinesBuilds)
	return cmd
}

func build(ctx context.Context, program, output string, sandbox sandboxFlag) error {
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

func readProgram(ctx context.Context, ref string, sandbox sandboxFlag) (wasm []byte, digest string, err error) {
	if !source.Is(ref) {
		return programcache.Read(ref)
	}
	confined, err := sandbox.setting()
	if err == nil {
		wasm, err = buildSource(ctx, ref, confined, display.NewScreen(os.Stderr))
	}
	return wasm, vm.Digest(wasm), err
}
