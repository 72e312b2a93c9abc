// Memgen plans the memory of a model from the tags of a Go struct. It writes
// typed code that makes one allocation, and checks memory budgets with no GPU.
//
// Usage:
//
//	memgen [flags] [packages]
//	memgen COMMAND [flags] [arguments]
//
// Run "memgen help" for the commands, and "memgen COMMAND -h" for examples.
//
// The exit status is 0 when all is well, 1 when a plan is over its budget or
// its code is stale, and 2 for bad usage or input.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	// The first Ctrl-C asks the command to finish; the second ends it.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], environment{stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}))
}
