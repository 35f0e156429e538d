package widget

import (
	"strings"
	"testing"
)

func TestAColumnReturnsOnceThereIsRoomAgain(t *testing.T) {
	grid := Grid[string]{Columns: []Column[string]{
		{Title: "STATUS", Cell: Plain},
		{Title: "NOTES", Spare: 1, Cell: func(string) Line { return Plain("backup") }},
	}}
	for _, step := range []struct{ status, heading string }{
		{"ONLINE", "STATUS  NOTES"},
		{"DEGRADED", "STATUS    NOTES"},
		{"ONLINE", "STATUS    NOTES"}, // there is room, so nothing shifts
		{"PENDING_UPDATE", "STATUS"},
		{"ONLINE", "STATUS  NOTES"},
	} {
		heading, _ := grid.Draw([]string{step.status}, 18, "", "")
		if got := strings.TrimSpace(heading.String()); got != step.heading {
			t.Errorf("with %s the heading is %q, want %q", step.status, got, step.heading)
		}
	}
}
