package doctor

import (
	"context"

	"ovnsight/backend/config"
	"ovnsight/backend/demo"
)

// RunDemo tries the hops of the built-in cloud, in place of the settings' sources.
func RunDemo(ctx context.Context, settings config.Settings) Report {
	embedded, err := demo.Start(demo.Options{})
	if err != nil {
		return Unresolved(err)
	}
	defer embedded.Close()
	settings.NB, settings.SB = config.Database{Source: embedded.NB()}, config.Database{Source: embedded.SB()}
	settings.Cloud = &config.Cloud{AuthURL: embedded.AuthURL(), Username: demo.Admin, Password: demo.Password, ProjectName: demo.Project}
	report := Run(ctx, settings, false)
	for i, c := range report.Checks {
		if c.Hop == HopJournal {
			report.Checks[i] = check(HopJournal, "", Skipped, "the demo's edits are not saved")
		}
	}
	return report
}
