package widget

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"ovnsight/backend/model/text"
	"ovnsight/themes"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var hostile = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{
		"a", "web", " ", "  ", "\x1b[2J", "\n", "\t", "\x9b",
		"日本", "é", "e\u0301", "\u0301", "שלום", "\u202e", "❤\ufe0f", "👩\u200d💻", "🇸🇪", "👍🏽",
	})).Draw(t, "pieces"), "")
})

func TestAnyTextFitsItsCellsExactly(t *testing.T) {
	all, _ := themes.All(nil)
	rapid.Check(t, func(t *rapid.T) {
		width, onlyASCII := rapid.IntRange(0, 30).Draw(t, "width"), rapid.Bool().Draw(t, "ascii")
		line := Concat(Plain(hostile.Draw(t, "first")), In(themes.Bad, " "+hostile.Draw(t, "second")))
		line = line.Slice(rapid.IntRange(0, 5).Draw(t, "from"), 99).Fit(width)
		shown := ansi.Strip(NewPainter(all[0], onlyASCII).Paint(line))
		if ansi.StringWidth(shown) != width || ansi.StringWidthWc(shown) != width {
			t.Fatalf("%q is %d or %d cells wide, want %d", shown, ansi.StringWidth(shown), ansi.StringWidthWc(shown), width)
		}
		if strings.ContainsFunc(line.String(), text.Unsafe) || (onlyASCII && !isASCII(shown)) {
			t.Fatalf("%q is not safe to send", shown)
		}
	})
}

func TestWrapLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, width := Plain(hostile.Draw(t, "text")), rapid.IntRange(8, 30).Draw(t, "width")
		var joined strings.Builder
		for _, wrapped := range Wrap([]Line{line}, width) {
			if wrapped.Width() > width {
				t.Fatalf("%q is wider than %d", wrapped, width)
			}
			joined.WriteString(wrapped.String())
		}
		if got, want := strings.ReplaceAll(joined.String(), " ", ""), strings.ReplaceAll(line.String(), " ", ""); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
