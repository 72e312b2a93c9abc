// Package holders lets package nvml tell package cuda who holds a card's
// memory, without package cuda linking NVML.
package holders

import "sync/atomic"

var describer atomic.Pointer[func(uuid string) string]

// Set makes describe the source of [Describe].
func Set(describe func(uuid string) string) { describer.Store(&describe) }

// Describe says who holds the memory of the card with that UUID, or nothing.
func Describe(uuid string) string {
	if describe := describer.Load(); describe != nil {
		return (*describe)(uuid)
	}
	return ""
}
