package main

import (
	"context"
	"flag"

	"github.com/memgen-go/memgen/gen"
)

func diffCommand() command {
	return command{
		name:     "diff",
		operands: "OLD.json NEW.json",
		summary:  "show what grew and shrank between two reports",
		details:  "Write each file with memgen report -format json.",
		examples: []example{
			{"See what a change costs", "diff main.json branch.json"},
			{"For a pull request, failing on growth above 2%", "diff -format markdown -max-growth 2% main.json branch.json"},
		},
		setup: setupDiff,
	}
}

func setupDiff(flags *flag.FlagSet) action {
	var options gen.DiffOptions
	flags.Func("max-growth", "fail if a plan grew by more than this `limit`: a size, or a percentage", notEmpty(&options.MaxGrowth))
	format := flags.String("format", "", "the `format`: text or markdown (default: by -o's extension, or text)")
	flags.StringVar(&options.Output, "o", "", "write to this `file`, not to standard output")
	return func(_ context.Context, env environment, operands []string) error {
		if len(operands) != 2 {
			return usagef("diff takes two reports, and was given %d", len(operands))
		}
		options.Old, options.New, options.Format = operands[0], operands[1], gen.Format(*format)
		return verdict(gen.Diff(env.stdout, options))
	}
}
