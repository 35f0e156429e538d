// Package text makes strings from the cloud safe to show, and holds the few wording helpers that every layer shares.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Name is text that a tenant chose. It prints cleaned; string(name) is the original, for the API alone.
type Name string

func (n Name) String() string { return Clean(string(n)) }

// Unsafe reports whether a terminal would act on r, or reorder the line because of it, and not just draw it.
func Unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Clean spells out control characters, direction overrides and invalid bytes, as Go does in a quoted string.
func Clean(s string) string {
	if !strings.ContainsFunc(s, Unsafe) {
		return s
	}
	var clean strings.Builder
	for _, r := range s {
		if Unsafe(r) {
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

// Command joins words into a line that a shell reads back as the same words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,:/=@+"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	if !strings.ContainsFunc(word, Unsafe) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return "$'" + escaped.String() + "'"
}

// Count writes "1 pool" or "2 pools".
func Count(n int, noun string) string {
	switch {
	case n == 1 || strings.HasSuffix(noun, "chassis"):
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Share writes a part of a whole: "half", "two thirds", "2 in 5", "all".
func Share(part, whole int) string {
	for _, named := range []struct {
		part, whole int
		words       string
	}{{1, 1, "all"}, {1, 2, "half"}, {1, 3, "a third"}, {2, 3, "two thirds"}, {1, 4, "a quarter"}, {3, 4, "three quarters"}} {
		if part*named.whole == whole*named.part {
			return named.words
		}
	}
	return fmt.Sprintf("%d in %d", part, whole)
}

// List writes "a, b and c", and only the first few of a long list.
func List[T any](items []T) string {
	const most = 6
	words := make([]string, 0, most+1)
	for _, item := range items[:min(len(items), most)] {
		words = append(words, fmt.Sprint(item))
	}
	if len(items) > most {
		words = append(words, fmt.Sprintf("%d more", len(items)-most))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// Age writes a duration in its largest unit: 12s, 41m, 3h, 2d.
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, int(d.Seconds())))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	}
	return fmt.Sprintf("%dd", int(d.Hours()/24))
}

// Names marks words from the cloud as names.
func Names(words []string) []Name {
	var names []Name
	for _, word := range words {
		names = append(names, Name(word))
	}
	return names
}
