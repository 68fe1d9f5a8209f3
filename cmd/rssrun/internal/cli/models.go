package cli

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/provider/catalog"
)

func newModelsCommand() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models that your keys can use, with their limits and prices",
		Long: `List the models that your keys can use: those that take tools, and are not shut down.
Prices are for a million tokens, in US dollars unless a profile gives its own.

The list is built in, from LiteLLM's data, and no server is asked. A newer model works too.`,
		Args: takes(),
		RunE: func(*cobra.Command, []string) error { return listModels(all, asJSON) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list the providers whose key is not set")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each model")
	return cmd
}

func listModels(all, asJSON bool) error {
	options, err := config.Load(nil)
	if err != nil {
		return err
	}
	offers, screen := options.Offers(time.Now(), all), display.NewScreen(os.Stderr)
	switch {
	case len(offers) == 0:
		screen.Note("No key of a hosted provider is set. Set one of %s.", strings.Join(config.HostedKeys(), ", "))
		screen.Note("`rssrun models --all` lists what each would give you. A local model needs no key: pass --provider ollama, or --base-url URL.")
		return nil
	case asJSON:
		return failed(writeModelsJSON(offers))
	}
	if err := writeModelsTable(offers); err != nil {
		return failed(err)
	}
	screen.Note("Prices are for a million tokens. Pass --model MODEL, and --provider PROVIDER too if that is not the model's own vendor.")
	if slices.ContainsFunc(offers, func(offer config.Offer) bool { return offer.Models[0].Service == "openrouter" }) {
		screen.Note("OpenRouter serves many more, as VENDOR/MODEL. Those that `rssrun models --all` shows count at their vendor's price.")
	}
	return nil
}

func writeModelsTable(offers []config.Offer) error {
	rows := table{{"MODEL", "PROVIDER", "WINDOW", "OUTPUT CAP", "INPUT", "CACHED", "OUTPUT", "NOTES"}}
	for _, offer := range offers {
		for _, model := range offer.Models {
			input, cached, output := prices(model.Rates)
			rows.add(model.Name, display.Line(offer.Provider, titleWidth),
				tokenCount(model.Window), tokenCount(model.MaxOutput), input, cached, output, modelNotes(model))
		}
	}
	return rows.print()
}

func tokenCount(tokens int) string {
	if tokens == 0 {
		return "-"
	}
	return humanize.Comma(int64(tokens))
}

func amount(price float64) string { return strconv.FormatFloat(price, 'f', -1, 64) }

func prices(rates []catalog.Rate) (input, cached, output string) {
	if len(rates) == 0 {
		return "-", "-", "-"
	}
	rate := rates[0]
	return amount(rate.Input), amount(cmp.Or(rate.Cached, rate.Input)), amount(rate.Output)
}

func modelNotes(model catalog.Model) string {
	var notes []string
	if model.Reasoning {
		notes = append(notes, "thinks")
	}
	if rates := model.Rates; len(rates) > 1 && rates[1].Input > rates[0].Input {
		notes = append(notes, "dearer past "+tokenCount(rates[1].Above))
	}
	if model.Shutdown != "" {
		notes = append(notes, "shuts down "+model.Shutdown)
	}
	return strings.Join(notes, "; ")
}

func writeModelsJSON(offers []config.Offer) error {
	for _, offer := range offers {
		for _, model := range offer.Models {
			err := printJSON(struct {
				Provider string `json:"provider"`
				catalog.Model
			}{offer.Provider, model})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
