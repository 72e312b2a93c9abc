package device_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime/device"
	"github.com/memgen-go/memgen/runtime/host"
)

func ExampleOutOfMemoryError() {
	_, err := host.Allocator().Alloc(1 << 60)
	if refusal, ok := errors.AsType[*device.OutOfMemoryError](err); ok {
		fmt.Println(refusal.Kind, refusal.Requested>>50, errors.Is(err, device.ErrOutOfMemory))
	}
	// Output: host 1024 true
}

func TestKindsAsText(t *testing.T) {
	kinds := []device.Kind{device.Host, device.Device, device.Managed, device.Pinned, device.WriteCombined}
	text, err := json.Marshal(kinds)
	require.NoError(t, err)
	assert.Equal(t, `["host","device","managed","pinned","writecombined"]`, string(text))
	var back []device.Kind
	require.NoError(t, json.Unmarshal(bytes.ToUpper(text), &back))
	assert.Equal(t, kinds, back)
	assert.ErrorContains(t, json.Unmarshal([]byte(`["gpu"]`), &back), `unknown kind "gpu"; use one of host, device`)
	assert.Equal(t, "Kind(9)", device.Kind(9).String())
	for _, kind := range kinds {
		assert.Equal(t, kind != device.Device, kind.HostAccessible())
	}
}

func TestBufferSlice(t *testing.T) {
	whole := device.Buffer{Addr: 4096, Size: 100, Token: 7, Kind: device.Device}
	part, err := whole.Slice(40, 60)
	require.NoError(t, err)
	assert.Equal(t, device.Buffer{Addr: 4136, Size: 60, Kind: device.Device}, part)
	_, err = whole.Slice(100, 0)
	assert.NoError(t, err)
	for _, c := range [][2]int64{{-1, 1}, {0, -1}, {101, 0}, {40, 61}, {1, math.MaxInt64}, {math.MaxInt64, 1}} {
		_, err := whole.Slice(c[0], c[1])
		assert.ErrorIs(t, err, device.ErrInvalidSize, c)
	}
}

func TestBufferBytesRefuses(t *testing.T) {
	for buffer, want := range map[device.Buffer]error{
		{Addr: 4096, Size: 1, Kind: device.Device}: device.ErrNotHostAccessible,
		{Addr: 4096, Size: -1}:                     device.ErrInvalidSize,
		{Size: 1}:                                  device.ErrInvalidSize,
	} {
		_, err := buffer.Bytes()
		assert.ErrorIs(t, err, want)
		assert.ErrorIs(t, buffer.Fill(1), want)
	}
	data, err := device.Buffer{}.Bytes()
	require.NoError(t, err)
	assert.Equal(t, []byte{}, data)
}

func TestBufferFillStaysInside(t *testing.T) {
	whole, err := host.Allocator().Alloc(10000)
	require.NoError(t, err)
	defer func() { assert.NoError(t, host.Allocator().Free(whole)) }()
	inner, err := whole.Slice(1, 9998)
	require.NoError(t, err)
	data, err := whole.Bytes()
	require.NoError(t, err)
	require.NoError(t, whole.Fill('x'))
	for _, value := range []string{"y", "\x00"} {
		require.NoError(t, inner.Fill(value[0]))
		assert.Equal(t, "x"+strings.Repeat(value, 9998)+"x", string(data))
	}
}

func TestOutOfMemoryMessage(t *testing.T) {
	err := &device.OutOfMemoryError{Kind: device.Device, Requested: 2 << 30, Free: 0, Detail: "mostly Blocks"}
	assert.Regexp(t, `^out of device memory: asked for 2(\.0+)? GiB.* with 0 .*free \(mostly Blocks\); `, err.Error())
	err.Free = -1
	assert.NotContains(t, err.Error(), " with ")
}
