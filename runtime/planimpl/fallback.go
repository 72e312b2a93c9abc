package planimpl

import (
	"github.com/memgen-go/memgen/internal/layout"
	"github.com/memgen-go/memgen/runtime/arena"
	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/pool"
)

// Arena makes the allocator of fallback=arena.
func Arena(backing device.Allocator, tight bool) (layout.Fallback, error) {
	if tight {
		return arena.New(backing, arena.WithExactGrowth())
	}
	return arena.New(backing)
}

// Pool makes the allocator of fallback=pool, which is always tight.
func Pool(backing device.Allocator, _ bool) (layout.Fallback, error) {
	p, err := pool.New(backing)
	return shrinkingPool{p}, err
}

type shrinkingPool struct{ *pool.Pool }

func (p shrinkingPool) Shrink() (int64, error) { return p.Clear() }
