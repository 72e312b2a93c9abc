package pack

import (
	"context"
	"fmt"
	"runtime"
	"sync"
)

// DefaultWork is about a second of one core, if the bound is not reached sooner.
const DefaultWork = 150_000_000

// Options say when a search ends. With none of them it ends when the context
// does, or when it has proven its packing optimal.
type Options struct {
	// Capacity, if positive, is a top that is good enough. The search also ends
	// when it has proven that impossible.
	Capacity int64
	// Work, if positive, limits the search to about so many steps of a few
	// nanoseconds, on one goroutine. Unless the context ends first, the result is
	// then the same on every machine.
	Work int64
	// Threads limits the goroutines that search. The default is GOMAXPROCS.
	Threads int
	// Progress, if set, is called with each better top, by one goroutine at a time.
	Progress func(top, lowerBound int64)
}

// Solve returns the best packing that it finds, checked by Validate. The end of
// the context is no error: it only ends the search. The result is no worse than
// Greedy's, unless the search ends before that pass does.
func Solve(ctx context.Context, buffers []Buffer, options Options) (Result, error) {
	p, err := newProblem(buffers)
	if err != nil {
		return Result{}, err
	}
	best := newRecord(p, options)
	if hinted := p.hinted(); hinted != nil && Validate(buffers, hinted) == nil {
		best.offer(hinted)
	}
	best.offer(p.quick())

	if !best.goodEnough() && ctx.Err() == nil {
		shared := &job{problem: p, best: best, ctx: ctx, work: options.Work, workers: options.workers(len(buffers))}
		shared.whole = sync.OnceValue(func() *part { return newPart(p, p.present()) })
		var group sync.WaitGroup
		for id := 1; id < shared.workers; id++ {
			group.Go(newWorker(shared, id).run)
		}
		newWorker(shared, 0).run()
		group.Wait()
	}

	result := best.result()
	if err := Validate(buffers, result.Offsets); err != nil {
		// Not wrapped: callers would take it for a fault in their input.
		return Result{}, fmt.Errorf("the packer made an invalid layout (%s); please report this bug", err.Error())
	}
	return result, nil
}

// workerBuffers bounds the workers times the buffers, and so the memory.
const workerBuffers = 400_000

func (o Options) workers(buffers int) int {
	if o.Work > 0 {
		return 1
	}
	threads := o.Threads
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return max(1, min(threads, workerBuffers/buffers))
}
