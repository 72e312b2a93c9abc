package textfile

import (
	"encoding/binary"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inUTF16(text string, order binary.AppendByteOrder) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	for _, text := range []string{"", "a", "{\"é\": \"𝒳\"}\r\n"} {
		for _, mark := range []string{"", "\ufeff", "\ufeff\ufeff"} {
			marked := mark + text
			for _, data := range [][]byte{[]byte(marked), inUTF16(marked, binary.LittleEndian), inUTF16(marked, binary.BigEndian)} {
				got, err := Decode(data)
				require.NoError(t, err)
				assert.Equal(t, text, string(got), "%x", data)
			}
		}
	}
}

func TestUnreadableEncodingsAreNamed(t *testing.T) {
	_, err := Decode([]byte("\xff\xfea\x00b"))
	assert.ErrorContains(t, err, "half a character")
	_, err = Decode([]byte("\xff\xfe\x00\x00a\x00\x00\x00"))
	assert.ErrorContains(t, err, "UTF-32")
}
