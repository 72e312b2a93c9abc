package main

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by a release build, with -ldflags "-X main.version=...".
var version string

func versionCommand() command {
	return command{
		name:     "version",
		summary:  "print the version",
		examples: []example{{"Print the version, and the Go that built it", "version"}},
		setup:    func(*flag.FlagSet) action { return printVersion },
	}
}

func printVersion(_ context.Context, env environment, operands []string) error {
	if len(operands) > 0 {
		return usagef("version takes no arguments")
	}
	_, err := fmt.Fprintf(env.stdout, "memgen %s %s %s/%s\n", moduleVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

func moduleVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Replace == nil {
		return info.Main.Version
	}
	return "(devel)"
}
