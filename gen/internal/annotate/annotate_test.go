package annotate

import (
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/memgen-go/memgen/gen/internal/diag"
)

func TestNothingBreaksOutOfAnAnnotation(t *testing.T) {
	root := t.TempDir()
	var list diag.List
	list.Addf(diag.Site{Pos: token.Position{Filename: filepath.Join(root, "a,b", "c::d.go"), Line: 3, Column: 2}, Name: "Model"}, "50%%0A\r\n::stop-commands::x")
	list.Addf(diag.Site{}, "nowhere")
	var out strings.Builder
	require.NoError(t, Write(&out, root, list))
	assert.Equal(t, "::error file=a%2Cb/c%3A%3Ad.go,line=3,col=2,title=memgen::Model: 50%250A%0D%0A::stop-commands::x\n"+
		"::error title=memgen::nowhere\n", out.String())
}
