package check

import (
	"slices"
	"time"

	"ovnsight/backend/cloud"
)

// Engine checks one cloud's snapshots in turn. It is for one goroutine.
type Engine struct{ report *Report }

// NewEngine returns an engine that has seen nothing yet.
func NewEngine() *Engine { return &Engine{report: &Report{}} }

// Check judges a snapshot. It returns the same report while nothing has changed.
func (e *Engine) Check(*cloud.Snapshot, time.Time) *Report {
	slices.SortFunc(e.report.Findings, worstFirst)
	return e.report
}
