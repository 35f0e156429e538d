package text_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ovnsight/backend/model/text"
)

func TestCleanSpellsOutWhatATerminalWouldActOn(t *testing.T) {
	for raw, want := range map[string]string{
		"web1": "web1", "店舗 שלום": "店舗 שלום", "a\x1b[2Jb": `a\x1b[2Jb`, "a\r\nb": `a\r\nb`,
		"\u009b0m": `\u009b0m`, "evil\u202egnp": `evil\u202egnp`, "\xff": `\ufffd`, "a\u2028b": `a\u2028b`,
	} {
		if have := text.Name(raw).String(); have != want {
			t.Errorf("%q prints as %q, want %q", raw, have, want)
		}
	}
}

func TestAShellReadsACommandBackAsTheSameWords(t *testing.T) {
	words := []string{"", "a b", "it's", "$(true)", "`true`", "a;b", "*", "~", "#", "!", `\`, "{a,b}", "a\nb", "\x1b[0m", "x=y"}
	for seed := range 100 {
		words = append(words, strings.ReplaceAll(rapid.String().Example(seed), "\x00", ""))
	}
	line := text.Command(append([]string{"printf", `%s\0`}, words...)...)
	if strings.ContainsFunc(line, text.Unsafe) {
		t.Errorf("the command is not safe to print: %q", line)
	}
	output, err := exec.Command("bash", "-c", line).Output()
	if have := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); err != nil || !slices.Equal(have, words) {
		t.Errorf("bash read %q, want %q (%v)", have, words, err)
	}
}

func TestWording(t *testing.T) {
	for want, have := range map[string]string{
		"1 pool": text.Count(1, "pool"), "0 pools": text.Count(0, "pool"), "2 addresses": text.Count(2, "address"), "2 chassis": text.Count(2, "chassis"),
		"a and b": text.List([]string{"a", "b"}), "1, 2, 3, 4, 5, 6 and 2 more": text.List([]int{1, 2, 3, 4, 5, 6, 7, 8}),
		"59s": text.Age(59 * time.Second), "41m": text.Age(41 * time.Minute), "3d": text.Age(80 * time.Hour),
	} {
		if have != want {
			t.Errorf("have %q, want %q", have, want)
		}
	}
}
