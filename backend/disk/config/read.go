package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize bounds every file that this package reads. A fully commented octavia.conf is a tenth of it.
const maxFileSize = 1 << 20

// readText returns a file as UTF-8 with plain line ends, whether it was saved as UTF-8 or as UTF-16 with its mark.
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
	content, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	// Some editors end a file with Ctrl-Z, and some copies pad it with zeros.
	content = strings.TrimRight(strings.TrimLeft(content, "\ufeff"), "\x00\x1a")
	if err != nil || strings.Contains(content, "\x00") {
		return "", fmt.Errorf("%s is not a text file: if it is the right file, save it as UTF-8", path)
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

// place names a line of a file.
func place(path string, line int) string { return fmt.Sprintf("%s line %d", path, line) }
