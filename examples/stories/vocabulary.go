package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/memgen-go/memgen/runtime/checkpoint"
)

// vocabulary turns SentencePiece tokens into text.
type vocabulary struct {
	pieces     [][]byte
	start, end int
}

func readVocabulary(metadata checkpoint.Metadata) (vocabulary, error) {
	tokens, tokensErr := metadata.Strings("tokenizer.ggml.tokens")
	start, startErr := metadata.Int("tokenizer.ggml.bos_token_id")
	end, endErr := metadata.Int("tokenizer.ggml.eos_token_id")
	if err := errors.Join(tokensErr, startErr, endErr); err != nil {
		return vocabulary{}, err
	}
	if start < 0 || start >= int64(len(tokens)) {
		return vocabulary{}, fmt.Errorf("its start token, %d, is not among its %d tokens; the file is damaged", start, len(tokens))
	}
	v := vocabulary{make([][]byte, len(tokens)), int(start), int(end)}
	for i, token := range tokens {
		var raw byte
		if _, err := fmt.Sscanf(token, "<0x%02X>", &raw); err == nil {
			v.pieces[i] = []byte{raw}
		} else {
			v.pieces[i] = []byte(strings.ReplaceAll(token, "▁", " "))
		}
	}
	return v, nil
}
