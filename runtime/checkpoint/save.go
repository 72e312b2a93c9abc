package checkpoint

import (
	"context"
	"fmt"

	"github.com/memgen-go/memgen/internal/header"
	"github.com/memgen-go/memgen/internal/weights"
	"github.com/memgen-go/memgen/runtime"
)

// Save writes an allocated plan's tensors. The path chooses the format:
//
//   - NAME.safetensors or NAME.params is one file.
//   - NAME.safetensors.index.json is an index, and shards of [WithMaxFileSize].
//   - A folder gets model.safetensors, or an index and shards if one file is too
//     small. A folder that does not exist needs a final slash, or no extension.
//
// Save replaces the checkpoint at path in one step: after a failure, a kill or
// a full disk, the old one is whole.
//
// Each rank of a sharded plan writes one file, such as
// NAME.rank-0-of-2.safetensors, which [Load] finds from the same path. Ranks
// do not wait for each other, so to keep an old set whole, save to a new path.
func Save(ctx context.Context, path string, p runtime.Planned, opts ...Option) error {
	s := newSettings(opts)
	var borrowed loan
	defer borrowed.end()
	tensors, rank, err := collect(p, s.groups, &borrowed)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	files, err := planOutput(path, rank, tensors, s)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return files.write(&writer{ctx: ctx, progress: startMeter(s.progress, totalBytes(tensors))})
}

func collect(p runtime.Planned, groups []string, borrowed *loan) ([]saved, weights.Rank, error) {
	from, err := open(p)
	if err != nil {
		return nil, from.rank, err
	}
	persistent, err := weights.Persistent(from.layout, groups)
	if err != nil {
		return nil, from.rank, err
	}
	tensors := make([]saved, 0, len(persistent))
	owners := make(map[string]int, len(persistent))
	for i, t := range persistent {
		names := t.Names()
		if len(names) == 0 {
			continue // it has a name in GGUF files only
		}
		if other, taken := owners[names[0]]; taken {
			return nil, from.rank, fmt.Errorf("%s and %s are both named %q; give one another name=, or make it an alias", persistent[other].Path(), t.Path(), names[0])
		}
		owners[names[0]] = i
		buffer, err := borrowed.buffer(from.handle(t))
		if err != nil {
			return nil, from.rank, err
		}
		tensors = append(tensors, saved{header.Tensor{Name: names[0], DType: t.DType, Shape: t.Shape, Bytes: t.Bytes}, buffer})
	}
	return tensors, from.rank, nil
}
