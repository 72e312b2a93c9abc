package startup

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAllocOfAnArrayTakesOneHeapObject(t *testing.T) {
	m := new(inArray)
	allocations := testing.AllocsPerRun(20, func() {
		if err := m.Alloc(); err != nil {
			t.Fatal(err)
		}
		if err := m.Close(); err != nil {
			t.Fatal(err)
		}
	})
	require.Equal(t, 1.0, allocations)
}
