package backend

import (
	"fmt"
	"time"

	"ovnsight/backend/config"
	"ovnsight/backend/demo"
)

// demoPace is slow enough to watch an edit's steps.
const demoPace = 250 * time.Millisecond

// StartDemo starts the built-in cloud, and puts it in place of the settings' sources.
func StartDemo(settings *config.Settings) (stop func(), err error) {
	embedded, err := demo.Start(demo.Options{Pace: demoPace})
	if err != nil {
		return nil, fmt.Errorf("cannot start the demo: %w", err)
	}
	settings.NB, settings.SB = config.Database{Source: embedded.NB()}, config.Database{Source: embedded.SB()}
	settings.Context, settings.Jump, settings.StateDir = "demo", "", ""
	settings.Cloud = &config.Cloud{
		AuthURL: embedded.AuthURL(), Region: demo.Region, Username: demo.Admin, Password: demo.Password,
		ProjectName: demo.Project, UserDomainID: "default", ProjectDomainID: "default",
	}
	return embedded.Close, nil
}
