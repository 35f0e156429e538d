package cmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"ovnsight/backend/model/text"
	"ovnsight/views/report"
)

// outputFormat is the value of -o.
type outputFormat string

const (
	formatTable outputFormat = "table"
	formatJSON  outputFormat = "json"
)

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return "FORMAT" }

func (f *outputFormat) Set(value string) error {
	*f = outputFormat(value)
	if *f != formatTable && *f != formatJSON {
		return errors.New("the formats are table and json")
	}
	return nil
}

func addOutputFlag(c *cobra.Command) *outputFormat {
	format := formatTable
	c.Flags().VarP(&format, "output", "o", "table or json")
	return &format
}

func (a *app) printJSON(value any) error { return a.encodeJSON(value, "  ") }

// encodeJSON also escapes what JSON allows raw but a terminal acts on, such as C1 controls and direction overrides.
func (a *app) encodeJSON(value any, indent string) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	safe.Grow(encoded.Len())
	for _, r := range encoded.String() {
		if r == '\n' || !text.Unsafe(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(a.out, safe.String())
	return err
}

// printLines ignores a failure to write, because an edit has to go on after its terminal has hung up.
func printLines(out io.Writer, lines ...report.Line) {
	var page strings.Builder
	for _, line := range lines {
		page.WriteString(line.Text + "\n")
	}
	_, _ = io.WriteString(out, page.String())
}
