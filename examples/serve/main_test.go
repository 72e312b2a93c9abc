package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/host"
	"github.com/memgen-go/memgen/runtime/leaktest"
)

func TestOnlyBurstsUseTheFallback(t *testing.T) {
	var out strings.Builder
	require.NoError(t, serve(&out, leaktest.Watch(t, host.Allocator()), 40, 1))
	var batches, fallbacks, reshapes int
	_, err := fmt.Sscanf(strings.Split(out.String(), "\n")[1], "the fallback was used by %d batches, in %d of %d reshapes", &batches, &fallbacks, &reshapes)
	require.NoError(t, err, out.String())
	assert.Positive(t, batches)
	assert.Less(t, batches, 10)
	assert.GreaterOrEqual(t, fallbacks, batches)
	assert.Greater(t, reshapes, fallbacks)
}

func TestDecodingUpToTheBoundsNeedsNoFallback(t *testing.T) {
	var session Session
	require.NoError(t, session.Alloc(Config{Batch: 1}))
	defer session.Close()
	require.NoError(t, session.decode(8, 128))
	assert.Zero(t, runtime.Stats(&session).Fallbacks)
	require.NoError(t, session.decode(8, 129))
	assert.EqualValues(t, 1, runtime.Stats(&session).Fallbacks)
}
