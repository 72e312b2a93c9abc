// Package memprof writes what a tracker holds as a pprof profile, so that
// go tool pprof shows memory by tensor and context, on a GPU too:
//
//	go tool pprof -top -tagfocus kind=device memory.pprof
//
// It is a package of its own because it links github.com/google/pprof/profile.
package memprof

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/memgen-go/memgen/runtime"
)

// Write writes a profile of what is live in a tracker, or in one of its
// contexts. Each allocation is a sample, whose stack is its name under its
// contexts, and whose tag "kind" is its kind of memory.
func Write(w io.Writer, tracker *runtime.Tracker) error {
	if tracker == nil {
		return errors.New("memprof: the tracker is nil; pass one from runtime.NewTracker")
	}
	p := &profile.Profile{
		SampleType:        []*profile.ValueType{{Type: "inuse_objects", Unit: "count"}, {Type: "inuse_space", Unit: "bytes"}},
		DefaultSampleType: "inuse_space",
		PeriodType:        &profile.ValueType{Type: "space", Unit: "bytes"},
		TimeNanos:         time.Now().UnixNano(),
		// Saying that the names are here stops pprof from looking for a binary.
		Mapping: []*profile.Mapping{{ID: 1, File: "memgen", HasFunctions: true}},
	}
	locations := map[string]*profile.Location{}
	frame := func(name string) *profile.Location {
		if locations[name] == nil {
			id := uint64(len(locations) + 1)
			function := &profile.Function{ID: id, Name: name}
			locations[name] = &profile.Location{ID: id, Mapping: p.Mapping[0], Line: []profile.Line{{Function: function}}}
			p.Function, p.Location = append(p.Function, function), append(p.Location, locations[name])
		}
		return locations[name]
	}
	for _, a := range tracker.Allocations() {
		if a.Name == "" {
			a.Name = "unnamed"
		}
		stack := []*profile.Location{frame(a.Name)}
		// The slash keeps a context apart from a tensor of the same name.
		for path := a.Context; path != ""; path = path[:max(strings.LastIndex(path, "/"), 0)] {
			stack = append(stack, frame(path+"/"))
		}
		p.Sample = append(p.Sample, &profile.Sample{
			Location: stack, Value: []int64{1, a.Bytes}, Label: map[string][]string{"kind": {a.Kind.String()}},
		})
	}
	return p.Write(w)
}
