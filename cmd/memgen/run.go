package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
)

const (
	exitOK       = 0
	exitFailed   = 1
	exitBadInput = 2
)

// run is the whole program, and returns its exit status.
func run(ctx context.Context, args []string, env environment) int {
	c, args := chooseCommand(args)
	err := c.run(ctx, env, args)
	if err == nil {
		return exitOK
	}
	fmt.Fprintln(env.stderr, err)
	if _, ok := errors.AsType[failure](err); ok {
		return exitFailed
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(env.stderr, "Run \"memgen help %s\" for its flags and examples.\n", c.name)
	}
	return exitBadInput
}

func chooseCommand(args []string) (command, []string) {
	if len(args) > 0 {
		if c, ok := findCommand(args[0]); ok {
			return c, args[1:]
		}
		switch args[0] {
		case "-h", "-help", "--help":
			return helpCommand(), args[1:]
		case "-version", "--version":
			return versionCommand(), args[1:]
		}
	}
	return generateCommand(), args
}

func (c command) run(ctx context.Context, env environment, args []string) error {
	flags, act := c.flagSet()
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return c.writeHelp(env.stdout)
	case err != nil:
		return usageError{err}
	}
	if !slices.Contains(args, "--") {
		for _, operand := range flags.Args() {
			if len(operand) > 1 && strings.HasPrefix(operand, "-") {
				return usagef("flag %s comes after %s; put flags first", operand, flags.Arg(0))
			}
		}
	}
	return act(ctx, env, flags.Args())
}

// A failure is a "no" to a well-formed question, such as a budget exceeded.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// failed marks err as giving exit status 1.
func failed(err error) error { return failure{err} }

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
