package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf16"
)

// maxFileSize bounds every file that this package reads. A fully commented octavia.conf is a tenth of it.
const maxFileSize = 1 << 20

// readText returns a file as UTF-8 with plain line ends, however it was saved.
func readText(path string) (string, error) {
	data, err := readLimited(path)
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		return "", fmt.Errorf("cannot read %s: %w", path, pathError.Err)
	} else if err != nil {
		return "", err
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s is larger than 1 MiB, the limit for a configuration file: is it the right file?", path)
	}
	content := strings.TrimLeft(decode(data), "\ufeff")
	// Some editors end a file with Ctrl-Z, and some copies pad it with zeros.
	content = strings.TrimRight(content, "\x00\x1a")
	if strings.Contains(content, "\x00") {
		return "", fmt.Errorf("%s is not a text file: is it the right file?", path)
	}
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(content), nil
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxFileSize+1))
}

// decode recognises UTF-16 by its byte order mark, or by the zero half of a first character in ASCII.
func decode(data []byte) string {
	var order binary.ByteOrder
	switch {
	case len(data) < 2:
		return string(data)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}) || data[0] != 0 && data[1] == 0:
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}) || data[0] == 0 && data[1] != 0:
		order = binary.BigEndian
	default:
		return string(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// place names a line of a file.
func place(path string, line int) string { return fmt.Sprintf("%s line %d", path, line) }
