package doctor

import (
	"context"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
)

// RunDemo tries the hops of the built-in cloud, in place of the settings' sources.
func RunDemo(ctx context.Context, settings config.Settings) Report {
	stop, err := backend.StartDemo(&settings)
	if err != nil {
		return Unresolved(err)
	}
	defer stop()
	report := Run(ctx, settings, false)
	for i, c := range report.Checks {
		if c.Hop == HopJournal {
			report.Checks[i] = check(HopJournal, "", Skipped, "the demo's edits are not saved")
		}
	}
	return report
}
