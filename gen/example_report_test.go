package gen_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"

	"github.com/memgen-go/memgen/gen"
)

func ExampleCheck() {
	query := gen.Query{Source: gen.Source{Dir: "../examples/model"}, Type: "Llama8B", GPU: "T4"}
	err := gen.Check(context.Background(), io.Discard, gen.CheckOptions{Query: query})
	fmt.Println("too large for a T4:", errors.Is(err, gen.ErrOverBudget))
	// Output: too large for a T4: true
}

func ExampleFit() {
	query := gen.Query{
		Source: gen.Source{Dir: "../examples/model"},
		Type:   "Server",
		Set:    []string{"ModelType=llama", "Vocab=128256", "Dim=4096", "Layers=32", "Heads=32", "KVHeads=8", "Hidden=14336"},
		Budget: "20GiB",
	}
	tokens, err := gen.Fit(context.Background(), io.Discard, gen.FitOptions{Query: query, Dim: "Context"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tokens)
	// Output: 41304
}
