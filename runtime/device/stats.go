package device

import "log/slog"

// Stats is what an allocator holds at one moment. Sizes are in bytes. It logs
// as a group with slog, and marshals as JSON for expvar.Func.
type Stats struct {
	// Limit is the most that the allocator may hold, or 0 for no limit.
	Limit int64 `json:"limit"`
	// Held is what it has taken from its backing allocator and not returned.
	Held int64 `json:"held"`
	// InUse is the size of the live blocks, after rounding.
	InUse int64 `json:"in_use"`
	// Requested is the size of the live blocks, as they were asked for.
	Requested int64 `json:"requested"`
	// Reserved is the part of InUse that came from Reserve.
	Reserved int64 `json:"reserved"`
	// Pending is what was freed after a stream and is not yet back in service.
	Pending int64 `json:"pending"`
	// Peak is the highest that InUse has been.
	Peak int64 `json:"peak"`
	// Largest is the largest request served.
	Largest int64 `json:"largest"`
	// Allocs and Frees count blocks handed out and taken back.
	Allocs int64 `json:"allocs"`
	Frees  int64 `json:"frees"`
	// Growths and Shrinks count blocks taken from the backing allocator and
	// returned to it.
	Growths int64 `json:"growths"`
	Shrinks int64 `json:"shrinks"`
}

// LogValue implements [slog.LogValuer], with the same keys as the JSON.
func (s Stats) LogValue() slog.Value {
	return slog.GroupValue(
		slog.Int64("limit", s.Limit),
		slog.Int64("held", s.Held),
		slog.Int64("in_use", s.InUse),
		slog.Int64("requested", s.Requested),
		slog.Int64("reserved", s.Reserved),
		slog.Int64("pending", s.Pending),
		slog.Int64("peak", s.Peak),
		slog.Int64("largest", s.Largest),
		slog.Int64("allocs", s.Allocs),
		slog.Int64("frees", s.Frees),
		slog.Int64("growths", s.Growths),
		slog.Int64("shrinks", s.Shrinks),
	)
}

// Info says what an allocator is, and where its memory lives.
type Info struct {
	// Name is what its errors call it.
	Name string
	Kind Kind
	// GPU is nil for Host.
	GPU GPU
}
