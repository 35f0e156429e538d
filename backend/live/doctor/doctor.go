// Package doctor tries each hop on the way to a cloud, and says what failed and what to do about it.
// It changes nothing. A hop behind one that failed is reported as skipped, never as good.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/tunnel"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
)

// Status is the outcome of one check.
type Status string

// The outcomes. Only Failed makes a Report fail.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Hop is what a check tries.
type Hop string

// The hops, in the order in which they are reported.
const (
	HopSettings    Hop = "settings"
	HopTunnel      Hop = "tunnel"
	HopNB          Hop = "nb"
	HopSB          Hop = "sb"
	HopHost        Hop = "host"
	HopKeystone    Hop = "keystone"
	HopOctavia     Hop = "octavia"
	HopNeutron     Hop = "neutron"
	HopPermissions Hop = "permissions"
	HopAgreement   Hop = "agreement"
	HopHistory     Hop = "history"
	HopJournal     Hop = "journal"
)

// Check is one hop's outcome. Its text is safe to print.
type Check struct {
	Hop    Hop    `json:"hop"`
	Target string `json:"target"`
	Status Status `json:"status"`
	// Detail says what was found and, after a failure, what to do.
	Detail string `json:"detail"`
}

func check(hop Hop, target string, status Status, format string, arguments ...any) Check {
	return Check{Hop: hop, Target: text.Clean(target), Status: status, Detail: text.Clean(fmt.Sprintf(format, arguments...))}
}

// Report is the settings in use and the outcome of every check.
type Report struct {
	Settings []config.Origin `json:"settings"`
	Checks   []Check         `json:"checks"`
}

// Failures counts the checks that failed.
func (r Report) Failures() (count int) {
	for _, c := range r.Checks {
		if c.Status == Failed {
			count++
		}
	}
	return count
}

// Unresolved is the report for settings that config.Resolve refused.
func Unresolved(err error) Report {
	return Report{Settings: []config.Origin{}, Checks: []Check{check(HopSettings, "", Failed, "%v", err)}}
}

// Run tries every hop. With interactive, ssh may ask its questions on the terminal.
func Run(ctx context.Context, settings config.Settings, interactive bool) Report {
	report := Report{Settings: []config.Origin{}}
	for _, origin := range settings.Origins {
		origin.Value, origin.From = text.Clean(origin.Value), text.Clean(origin.From)
		report.Settings = append(report.Settings, origin)
	}
	if settings.NoSource() {
		noSource := errors.New("nothing says where the cloud is: give --nb and --sb, or --os-cloud, or both; or try --demo")
		report.Checks = []Check{check(HopSettings, "", Failed, "%v", cmp.Or(settings.ChooseContext(), noSource))}
		return report
	}

	var way route
	if settings.Jump != "" {
		started := time.Now()
		through, err := tunnel.New(settings.Jump, settings.SSHConfig)
		if err == nil {
			defer func() { _ = through.Close() }()
			way.dial, way.proxy, err = through.Dial, through.ProxyCommand, through.Start(ctx, interactive)
		}
		way.broken = err != nil
		if way.broken {
			report.Checks = []Check{check(HopTunnel, settings.Jump, Failed, "%v", err)}
		} else {
			report.Checks = []Check{check(HopTunnel, settings.Jump, OK, "logged in after %s", rounded(time.Since(started)))}
		}
	}

	var nb, sb, hosts, cloud []Check
	var group sync.WaitGroup
	group.Go(func() { nb = checkDatabase(ctx, HopNB, ovn.North, settings.NB, way, !settings.ReadOnly) })
	group.Go(func() {
		sb = checkDatabase(ctx, HopSB, ovn.South, settings.SB, way, false)
		hosts = checkHosts(ctx, settings, way, sb)
	})
	group.Go(func() { cloud = checkCloud(ctx, settings, way) })
	group.Wait()
	report.Checks = slices.Concat(report.Checks, nb, sb, hosts, cloud)
	if report.Failures() == 0 {
		report.Checks = append(report.Checks, checkAgreement(ctx, settings, way)...)
	}
	report.Checks = append(append(report.Checks, checkHistory(settings)...), checkJournal(settings))
	return report
}

// route is how the servers are reached.
type route struct {
	dial   ovn.Dialer // nil without a tunnel
	proxy  func(context.Context) (string, error)
	broken bool
}

const behindTunnel = "not tried, because the tunnel is down"

func rounded(d time.Duration) time.Duration {
	if d < 10*time.Millisecond {
		return d.Round(10 * time.Microsecond)
	}
	return d.Round(time.Millisecond)
}

// checkJournal asks whether the state directory could be written, without making it.
func checkJournal(settings config.Settings) Check {
	const cure = "looking needs no journal, but edits are recorded there: set XDG_STATE_HOME to a directory that you can write"
	switch {
	case settings.ReadOnly:
		return check(HopJournal, settings.StateDir, Skipped, "not needed, because read-only is set")
	case settings.StateDir == "":
		return check(HopJournal, "", Warning, "there is no home directory; %s", cure)
	}
	existing := settings.StateDir
	for errors.Is(unix.Access(existing, unix.F_OK), os.ErrNotExist) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
	}
	if err := unix.Access(existing, unix.W_OK); err != nil {
		return check(HopJournal, settings.StateDir, Warning, "%s: %v; %s", existing, err, cure)
	}
	return check(HopJournal, settings.StateDir, OK, "can be written")
}
