package planimpl

// These set fields without naming their types, which may be another package's own.

// Zero sets a field to its zero value.
func Zero[T any](field *T) {
	var zero T
	*field = zero
}

// New points a field at a new value.
func New[Pointer ~*T, T any](field *Pointer) { *field = new(T) }

// Make sets a field to a new slice.
func Make[List ~[]T, T any](field *List, length int) { *field = make(List, length) }

// Planned returns the elements of a slice that the plan has, however the user
// has resliced it since Alloc.
func Planned[List ~[]T, T any](list List, count int) List { return list[:min(len(list), count)] }
