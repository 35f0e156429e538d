package report

import (
	"strings"

	"ovnsight/backend/model/text"
)

// Beside is a finding's summary for a place that shows its object's name already.
func Beside(name text.Name, summary string) string {
	return strings.TrimPrefix(summary, name.String()+": ")
}
