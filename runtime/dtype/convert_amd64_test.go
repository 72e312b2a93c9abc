package dtype_test

import (
	"testing"

	"github.com/memgen-go/memgen/runtime/dtype"
)

func TestConvertEveryPairWithoutVectors(t *testing.T) {
	dtype.DisableVectors(t)
	TestConvertEveryPair(t)
}
