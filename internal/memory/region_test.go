package memory

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime/device"
)

func TestRegionClosesOnceAndNotWhileLent(t *testing.T) {
	var region Region
	require.NoError(t, region.Lend())
	require.NoError(t, region.Lend())
	region.Return()
	assert.True(t, region.Lent())
	assert.ErrorIs(t, region.Close(), device.ErrLent)
	region.Return()
	require.NoError(t, region.Close())
	assert.True(t, region.Closed())
	assert.False(t, region.Lent())
	assert.ErrorIs(t, region.Close(), device.ErrClosed)
	assert.ErrorIs(t, region.Lend(), device.ErrClosed)
}

func TestLendAndCloseNeverBothSucceed(t *testing.T) {
	for range 1000 {
		var region Region
		var lendErr error
		var group sync.WaitGroup
		group.Go(func() { lendErr = region.Lend() })
		closeErr := region.Close()
		group.Wait()
		require.NotEqual(t, lendErr == nil, closeErr == nil)
	}
}
