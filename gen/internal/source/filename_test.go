package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutputKeepsTheSuffixesThatGoReads(t *testing.T) {
	for name, want := range map[string]string{
		"model.go":                  "model_memgen.go",
		"my_model.go":               "my_model_memgen.go",
		"model_test.go":             "model_memgen_test.go",
		"model_linux.go":            "model_memgen_linux.go",
		"model_arm64.go":            "model_memgen_arm64.go",
		"model_linux_arm64_test.go": "model_memgen_linux_arm64_test.go",
		"model_arm64_linux.go":      "model_arm64_memgen_linux.go",
		"my_model_amd64.go":         "my_model_memgen_amd64.go",
		"linux.go":                  "linux_memgen.go",
		"linux_amd64.go":            "linux_memgen_amd64.go",
		"test.go":                   "test_memgen.go",
	} {
		assert.Equal(t, "dir_linux/"+want, OutputOf("dir_linux/"+name))
		assert.Equal(t, name, SourceOf(want))
		assert.Empty(t, SourceOf(name))
	}
}
