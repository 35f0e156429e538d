package cmd

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"ovnsight/backend/live/doctor"
	"ovnsight/backend/model/text"
)

func newDoctorCommand(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "doctor",
		Short: "Try each hop on the way to the cloud, and say what to do about a failure",
		Long: "Doctor lists each setting and where it came from. Then it tries the tunnel, each database remote, a host of each kind,\n" +
			"Keystone, Octavia and Neutron, and says what your roles allow. It writes nothing, and exits 1 if a hop fails.",
		Args: cobra.NoArgs,
	}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) (err error) {
		report := a.examine(c.Context())
		if *format == formatJSON {
			err = a.printJSON(report)
		} else {
			_, err = io.WriteString(a.out, report.String())
		}
		if failures := report.Failures(); err == nil && failures > 0 {
			return fmt.Errorf("%s failed", text.Count(failures, "check"))
		}
		return err
	}
	return c
}

func (a *app) examine(ctx context.Context) doctor.Report {
	settings, err := a.settings()
	if err != nil {
		return doctor.Unresolved(err)
	}
	if a.demo {
		return doctor.RunDemo(ctx, settings)
	}
	// Without a password the other hops can still be tried, and Keystone's check says that it is missing.
	_ = a.askCredentials(ctx, settings.Cloud)
	_, interactive := a.terminal()
	return doctor.Run(ctx, settings, interactive)
}
