// Package textfile undoes the encodings in which editors and shells save text.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf16"
)

// Decode returns data as UTF-8 with no byte order mark. It recognises UTF-16
// by its mark or, without one, by a first character that is ASCII. Anything
// else is taken for UTF-8, and the result is then a part of data. Line ends
// are left as they are.
func Decode(data []byte) ([]byte, error) {
	has := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case has("\xff\xfe\x00\x00"), has("\x00\x00\xfe\xff"):
		return nil, errors.New("the file is in UTF-32; save it as UTF-8")
	case has("\xff\xfe"):
		return fromUTF16(data, binary.LittleEndian)
	case has("\xfe\xff"):
		return fromUTF16(data, binary.BigEndian)
	case len(data) >= 2 && isASCII(data[0]) && data[1] == 0:
		return fromUTF16(data, binary.LittleEndian)
	case len(data) >= 2 && data[0] == 0 && isASCII(data[1]):
		return fromUTF16(data, binary.BigEndian)
	}
	return withoutMarks(data), nil
}

func isASCII(b byte) bool { return 0 < b && b < 0x80 }

func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	if len(data)%2 != 0 {
		return nil, errors.New("the file starts as UTF-16 but ends in half a character; save it again as UTF-8")
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return withoutMarks([]byte(string(utf16.Decode(units)))), nil
}

// withoutMarks loops because each conversion of a file can add another mark.
func withoutMarks(data []byte) []byte {
	for found := true; found; {
		data, found = bytes.CutPrefix(data, []byte("\ufeff"))
	}
	return data
}
