// Package generate benchmarks the generator beside stringer.
package generate
