package dtype

import "testing"

// DisableVectors makes Convert use its portable loops for the rest of the test.
func DisableVectors(t *testing.T) {
	detectOnce.Do(func() { hasVectors = detectVectors() })
	had := hasVectors
	hasVectors = false
	t.Cleanup(func() { hasVectors = had })
}
