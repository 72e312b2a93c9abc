package runtime_test

import (
	"bytes"
	"encoding/json"
	"expvar"
	"log/slog"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/runtime"
	"github.com/memgen-go/memgen/runtime/device"
)

func TestStatisticsReadTheSameInSlogAndExpvar(t *testing.T) {
	for _, stats := range []slog.LogValuer{new(device.Stats), new(runtime.TrackerStats), new(runtime.PlanStats)} {
		fields := reflect.ValueOf(stats).Elem()
		for i := range fields.NumField() {
			fields.Field(i).SetInt(int64(i + 1))
		}
		var line bytes.Buffer
		slog.New(slog.NewJSONHandler(&line, nil)).Info("memory", "stats", stats)
		var logged struct{ Stats json.RawMessage }
		require.NoError(t, json.Unmarshal(line.Bytes(), &logged))
		assert.JSONEq(t, expvar.Func(func() any { return stats }).String(), string(logged.Stats))
		assert.Len(t, stats.LogValue().Group(), fields.NumField())
	}
}
