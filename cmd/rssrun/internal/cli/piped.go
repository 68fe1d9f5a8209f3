package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// hasPipedInput reports whether standard input is a file, pipe or socket that
// the command line has not put to another use, as in --input /dev/stdin.
func hasPipedInput(cmd *cobra.Command, args []string) bool {
	stdin, err := os.Stdin.Stat()
	if err != nil || stdin.Mode()&(os.ModeDevice|os.ModeCharDevice|os.ModeDir) != 0 { // a terminal is a device
		return false
	}
	names := slices.Clone(args)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			names = append(names, list.GetSlice()...)
		} else if flag.Name != "prompt" {
			names = append(names, flag.Value.String())
		}
	})
	return !slices.ContainsFunc(names, func(name string) bool {
		named, err := os.Stat(name)
		return err == nil && os.SameFile(stdin, named)
	})
}

// joinPipedInput puts standard input after the prompt, in a fence that nothing in it can close.
func joinPipedInput(prompt string, screen *display.Screen) (string, error) {
	piped, err := config.ReadPiped(os.Stdin, func() { screen.Note("Waiting for standard input to end; </dev/null skips it.") })
	if err != nil {
		return "", err
	}
	for _, warning := range piped.Warnings {
		screen.Warn(warning)
	}
	if strings.TrimSpace(piped.Text) == "" {
		return prompt, nil
	}
	longest := 2
	for run := range strings.FieldsFuncSeq(piped.Text, func(c rune) bool { return c != '`' }) {
		longest = max(longest, len(run))
	}
	fence, title := strings.Repeat("`", longest+1), "Piped input"
	if piped.Unfinished {
		title += ", which had not ended, so it may be incomplete"
	}
	return prompt + "\n\n" + title + ":\n" + fence + "\n" + strings.TrimSuffix(piped.Text, "\n") + "\n" + fence, nil
}
