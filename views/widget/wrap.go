package widget

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Wrap breaks lines at spaces to fit a width. The continuation of an indented line is indented further.
func Wrap(lines []Line, width int) []Line {
	out := make([]Line, 0, len(lines))
	for _, line := range lines {
		if line.Width() <= width {
			out = append(out, line)
			continue
		}
		out = append(out, line.wrap(max(width, 8))...)
	}
	return out
}

func (l Line) wrap(width int) []Line {
	rest := l.String()
	hang := len(rest) - len(strings.TrimLeft(rest, " "))
	if hang > 0 {
		hang = min(hang+2, width/2)
	}
	var out []Line
	for at, indent := 0, 0; rest != ""; indent = hang {
		bytes, cells := breakAt(rest, width-indent)
		out = append(out, Concat(Spaces(indent), l.Slice(at, at+cells)))
		next := strings.TrimLeft(rest[bytes:], " ")
		at += cells + len(rest) - bytes - len(next)
		rest = next
	}
	return out
}

// breakAt measures the start of s that goes on a line: up to the last space that fits, or else as much as fits.
func breakAt(s string, width int) (bytes, cells int) {
	spaceBytes, spaceCells, inText := 0, 0, false
	for bytes < len(s) {
		cluster, clusterWidth := ansi.FirstGraphemeCluster(s[bytes:], ansi.GraphemeWidth)
		if cluster == " " && inText {
			spaceBytes, spaceCells = bytes, cells
		}
		// A glyph stays with the word that it marks.
		inText = cluster != " " && (inText || standIns[cluster] == "")
		if cells+clusterWidth > width {
			if spaceBytes > 0 {
				return spaceBytes, spaceCells
			}
			break
		}
		bytes, cells = bytes+len(cluster), cells+clusterWidth
	}
	return bytes, cells
}

// Indent moves lines to the right.
func Indent(lines []Line, by int) []Line {
	out := make([]Line, len(lines))
	for i, line := range lines {
		out[i] = Concat(Spaces(by), line)
	}
	return out
}

// Fill cuts or pads lines to exactly a height.
func Fill(lines []Line, height int) []Line {
	out := make([]Line, max(height, 0))
	copy(out, lines)
	return out
}
