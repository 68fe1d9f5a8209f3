package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/programcache/source"
)

func newNewCommand() *cobra.Command {
	var language string
	languages := source.Languages()
	cmd := &cobra.Command{
		Use:   "new --lang " + strings.Join(languages, "|") + " DIR",
		Short: "Start a loop of your own",
		Long:  "Write a working loop into DIR, which must be new or empty, with its SDK, a scenario and a README.",
		Example: `  rssrun new --lang go myloop
  rssrun test myloop`,
		Args: takes("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case language == "":
				return usageError(cmd, "missing --lang, which takes %s", strings.Join(languages, ", "))
			case args[0] == "":
				return usageError(cmd, "DIR is empty")
			}
			if err := source.New(language, args[0]); err != nil {
				return err
			}
			dir, screen := shellPath(filepath.Clean(args[0])), display.NewScreen(os.Stderr)
			screen.Suggest("Test it, offline:", "rssrun test "+dir)
			screen.Suggest("Run it:", "rssrun run "+dir+` --model MODEL -p "what to do"`)
			return nil
		},
	}
	cmd.Flags().StringVar(&language, "lang", "", "the loop's `LANGUAGE`")
	_ = cmd.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(languages, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
