package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"
)

func helpCommand() command {
	return command{
		name:     "help",
		operands: "[COMMAND]",
		summary:  "list the commands, or explain one",
		examples: []example{{"Show the flags of check, with examples", "help check"}},
		setup:    func(*flag.FlagSet) action { return help },
	}
}

func help(_ context.Context, env environment, operands []string) error {
	if len(operands) == 0 {
		return writeOverview(env.stdout)
	}
	c, ok := findCommand(operands[0])
	if !ok || len(operands) > 1 {
		return fmt.Errorf("there is no command %q; run \"memgen help\" for the list", strings.Join(operands, " "))
	}
	return c.writeHelp(env.stdout)
}

func writeOverview(w io.Writer) error {
	var text strings.Builder
	text.WriteString(`memgen plans the memory of a model from the tags of a Go struct.

Usage:
  memgen [flags] [packages]           generate code
  memgen COMMAND [flags] [arguments]

Commands:
`)
	for _, c := range commands() {
		fmt.Fprintf(&text, "  %-9s %s\n", c.name, c.summary)
	}
	writeExamples(&text, []example{
		{"Generate code for the plans of this package", ""},
		{"In CI: is the code current, and does every budget hold?", "check ./..."},
		{"See where the memory goes", "report -config config.json"},
		{"Find the longest context that fits a card", "fit -dim Context -config config.json -gpu h100"},
	})
	text.WriteString(`
Exit status: 0 fine, 1 over budget or stale, 2 bad usage or input.
Run "memgen help COMMAND" for a command's flags and examples.
`)
	_, err := io.WriteString(w, text.String())
	return err
}

func (c command) writeHelp(w io.Writer) error {
	var options, text strings.Builder
	flags, _ := c.flagSet()
	flags.SetOutput(&options)
	flags.PrintDefaults()

	usage := "memgen " + c.name
	if options.Len() > 0 {
		usage += " [flags]"
	}
	fmt.Fprintf(&text, "memgen %s: %s\n\nUsage:\n  %s\n", c.name, c.summary, strings.TrimSpace(usage+" "+c.operands))
	if c.details != "" {
		fmt.Fprintf(&text, "\n%s\n", strings.TrimSpace(c.details))
	}
	if options.Len() > 0 {
		fmt.Fprintf(&text, "\nFlags:\n%s", &options)
	}
	writeExamples(&text, c.examples)
	_, err := io.WriteString(w, text.String())
	return err
}

func writeExamples(text *strings.Builder, examples []example) {
	text.WriteString("\nExamples:")
	for _, e := range examples {
		fmt.Fprintf(text, "\n  # %s\n  %s\n", e.purpose, strings.TrimSpace("memgen "+e.line))
	}
}
