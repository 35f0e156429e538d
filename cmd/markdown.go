package cmd

import (
	"fmt"
	"regexp"
	"strings"

	"ovnsight/backend/model/text"
)

// markdownTable is a table with a row for each list of cells, or nothing if there are none.
func markdownTable(rows [][]any, headings ...string) string {
	if len(rows) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("| " + strings.Join(headings, " | ") + " |\n" + strings.Repeat("|---", len(headings)) + "|\n")
	for _, row := range rows {
		out.WriteString("| " + strings.Join(mapped(row, func(cell any) string { return markdownText(fmt.Sprint(cell)) }), " | ") + " |\n")
	}
	return out.String()
}

// markup matches what some renderer takes for markup, a link, a mention or an emoji.
var markup = regexp.MustCompile(`(?i)[^\pL\pN.,;:()/+%'=>-]|://|www\.|:[\pL\pN+-]*\pL[\pL\pN+-]*:|\.\pL{2}`)

// markdownText puts each such word in a code span. A backslash would not keep a site from linking it, or mailing a user.
func markdownText(words string) string {
	return strings.Join(mapped(strings.Fields(text.Clean(words)), func(word string) string {
		if !markup.MatchString(word) {
			return word
		}
		fence, pad := "`", ""
		for strings.Contains(word, fence) {
			fence, pad = fence+"`", " "
		}
		// Renderers differ on whether a backslash can take the escape from a bar.
		word = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(word)
		return fence + pad + word + pad + fence
	}), " ")
}
