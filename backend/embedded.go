package backend

import (
	"fmt"
	"sync"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/history"
)

// demoPace is slow enough to watch an edit's steps.
const demoPace = 250 * time.Millisecond

// Demo is the built-in cloud, running.
type Demo struct {
	*demo.Cloud
	past func() (*history.Archive, error)
}

// NewDemo starts the built-in cloud.
func NewDemo() (*Demo, error) {
	embedded, err := demo.Start(demo.Options{Pace: demoPace})
	if err != nil {
		return nil, fmt.Errorf("cannot start the demo: %w", err)
	}
	d := &Demo{Cloud: embedded}
	d.past = sync.OnceValues(d.makePast)
	return d, nil
}

// Use puts the demo in place of the settings' sources.
func (d *Demo) Use(settings *config.Settings) {
	settings.NB, settings.SB = config.Database{Source: d.NB()}, config.Database{Source: d.SB()}
	settings.Context, settings.Jump, settings.StateDir, settings.Silences = "demo", "", "", nil
	settings.Hosts = config.Hosts{BuiltIn: d.RunOnHost}
	settings.Cloud = &config.Cloud{
		AuthURL: d.AuthURL(), Region: demo.Region, Username: demo.Admin, Password: demo.Password,
		ProjectName: demo.Project, UserDomainID: "default", ProjectDomainID: "default",
	}
}

// StartDemo starts the built-in cloud, and uses it.
func StartDemo(settings *config.Settings) (stop func(), err error) {
	d, err := NewDemo()
	if err != nil {
		return nil, err
	}
	d.Use(settings)
	return d.Close, nil
}
