package check

import (
	"time"

	"ovnsight/backend/cloud"
)

// Conclude is Check for a cloud that has stopped at a moment, so that nothing is gained by waiting.
// It holds back only what rests on a record that is older than the rows.
func (e *Engine) Conclude(snapshot *cloud.Snapshot, now time.Time) *Report {
	if report := e.Check(snapshot, now); report.Unsettled == 0 {
		return report
	}
	return e.Check(snapshot, now.Add(LongestWait))
}
