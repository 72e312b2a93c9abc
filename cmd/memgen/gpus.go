package main

import (
	"context"
	"flag"

	"github.com/memgen-go/memgen/gen"
)

func gpusCommand() command {
	return command{
		name:    "gpus",
		summary: "list the GPUs that -gpu knows, and those in this machine",
		details: `It asks NVIDIA's driver, and takes no memory on any card. Free memory shows only
in a memgen that was built with -tags nvml.`,
		examples: []example{{"See which names -gpu takes, and what each card can hold", "gpus"}},
		setup:    func(*flag.FlagSet) action { return listGPUs },
	}
}

func listGPUs(_ context.Context, env environment, operands []string) error {
	if len(operands) > 0 {
		return usagef("gpus takes no arguments")
	}
	return gen.GPUs(env.stdout)
}
