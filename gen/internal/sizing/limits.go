package sizing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/memgen-go/memgen/gen/internal/gpus"
	"github.com/memgen-go/memgen/gen/internal/model"
	"github.com/memgen-go/memgen/internal/bytesize"
	"github.com/memgen-go/memgen/internal/layout"
)

// Limits are those of the command line. They hold beside a plan's own budgets,
// which Alloc enforces whatever the command line says.
type Limits struct {
	budget *int64
	card   *card
}

// ParseLimits reads the flags -budget, -gpu, -gpu-reserve and -gpu-context, any
// of which may be empty.
func ParseLimits(budget, gpu, reserve, context string) (Limits, error) {
	var problems []error
	size := func(flag, text string) *int64 {
		if text == "" {
			return nil
		}
		bytes, err := bytesize.Parse(text)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", flag, err))
		}
		return &bytes
	}
	limits := Limits{budget: size("-budget", budget)}
	givenReserve, givenContext := size("-gpu-reserve", reserve), size("-gpu-context", context)
	if gpu != "" {
		known, err := gpus.Lookup(gpu)
		if err != nil {
			problems = append(problems, fmt.Errorf("-gpu: %w", err))
		}
		limits.card = &card{
			name: known.Name, total: known.Total,
			reserve: overhead{known.Reserve, !known.ReserveMeasured}.or(givenReserve),
			context: overhead{known.Context, true}.or(givenContext),
		}
	} else if reserve != "" || context != "" {
		problems = append(problems, errors.New("-gpu-reserve and -gpu-context describe a card; name it with -gpu"))
	}
	return limits, errors.Join(problems...)
}

// Given reports whether the command line set any limit.
func (l Limits) Given() bool { return l.budget != nil || l.card != nil }

// Cover reports whether there is a limit to hold a plan against.
func (l Limits) Cover(plan *model.Plan) bool {
	return l.Given() || plan.Spec.Budget > 0 ||
		slices.ContainsFunc(plan.Spec.Fields, func(f layout.Field) bool { return f.Budget > 0 })
}
