package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"QKVProj": "qkv_proj", "W1": "w1", "Weight": "weight", "MLP": "mlp", "LMHead": "lm_head", "QNorm": "q_norm",
		"Ln1Weight": "ln1_weight", "inputNorm": "input_norm", "Ln_F": "ln_f", "GrößeÄ": "größe_ä", "Conv2D": "conv2_d",
	} {
		assert.Equal(t, want, SnakeCase(name))
	}
}
