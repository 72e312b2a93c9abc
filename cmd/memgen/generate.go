package main

import (
	"context"
	"flag"
	"fmt"
	"strings"

	"github.com/memgen-go/memgen/gen"
)

func generateCommand() command {
	return command{
		name:     "generate",
		operands: "[packages]",
		summary:  "write the code for each plan (the default command)",
		details: `For model.go it writes model_memgen.go. Packages default to ".". Usually it
runs from a line in the package:

  //go:generate go tool memgen`,
		examples: []example{
			{"Generate for this package", ""},
			{"Generate for the whole module, with a build tag", "-tags cuda ./..."},
		},
		setup: setupGenerate,
	}
}

func setupGenerate(flags *flag.FlagSet) action {
	var options gen.GenerateOptions
	sourceFlags(flags, &options.Source)
	return func(ctx context.Context, env environment, operands []string) error {
		options.Patterns = operands
		options.OnNote = func(message string) { fmt.Fprintln(env.stderr, "memgen:", message) }
		err := gen.Generate(ctx, options)
		// A mistyped command arrives here as the name of a package.
		if err != nil && len(operands) > 0 && !strings.ContainsAny(operands[0], `./\`) {
			err = fmt.Errorf("%w\n%s is not a command either, and a folder is written ./%[2]s; run \"memgen help\"", err, operands[0])
		}
		return verdict(err)
	}
}
