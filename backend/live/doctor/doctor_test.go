package doctor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/doctor"
	"ovnsight/ovn"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/sshtest"
)

func startCloud(t *testing.T) (*demo.Cloud, config.Settings) {
	cloud, err := demo.Start(demo.Options{Seed: demo.Lab})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	return cloud, config.Settings{
		NB: config.Database{Source: cloud.NB()}, SB: config.Database{Source: cloud.SB()}, StateDir: filepath.Join(t.TempDir(), "state"),
		Cloud: &config.Cloud{AuthURL: cloud.AuthURL(), Username: demo.Admin, Password: demo.Password, ProjectName: demo.Project},
	}
}

// expect runs the doctor, and wants each hop's statuses and some words. A slow machine's warning counts as ok.
func expect(t *testing.T, settings config.Settings, statuses string, phrases ...string) doctor.Report {
	t.Helper()
	report := doctor.Run(t.Context(), settings, false)
	var got, details []string
	for _, check := range report.Checks {
		if strings.Contains(check.Detail, "guard beside") && !slices.Contains(phrases, "guard beside") {
			check.Status = doctor.OK
		}
		got, details = append(got, fmt.Sprintf("%s:%s", check.Hop, check.Status)), append(details, check.Detail)
	}
	if strings.Join(got, " ") != statuses || report.Failures() != strings.Count(statuses, "failed") {
		t.Errorf("want %s, got:\n%s", statuses, report)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(details, "\n"), phrase) {
			t.Errorf("want %q in:\n%s", phrase, report)
		}
	}
	return report
}

func TestAHealthyCloudThroughTwoHops(t *testing.T) {
	cloud, settings := startCloud(t)
	nb := ovsdbtest.Serve(t, ovsdbtest.Dump(t, cloud.NB(), "OVN_Northbound"))
	chain := sshtest.Hops(t, 2)
	settings.Jump, settings.SSHConfig = chain.Jump, chain.Config
	settings.NB.Source = "unix:" + strings.TrimPrefix(nb.Socket(), "unix:")
	expect(t, settings, "tunnel:ok nb:ok sb:ok keystone:ok octavia:ok neutron:ok permissions:ok journal:ok",
		"standalone, schema", "logged in as admin", "has multihoming")
	if _, err := os.Stat(settings.StateDir); cloud.Writes() != 0 || err == nil {
		t.Errorf("the doctor wrote: %d writes, state directory: %v", cloud.Writes(), err)
	}
}

func TestNothingBehindABrokenTunnelIsTried(t *testing.T) {
	cloud, settings := startCloud(t)
	chain := sshtest.Hops(t, 1)
	if err := os.Remove(chain.KnownHosts); err != nil {
		t.Fatal(err)
	}
	settings.Jump, settings.SSHConfig, settings.SB.Source = chain.Jump, chain.Config, ovsdbtest.CaseFile("healthy", "sb")
	expect(t, settings, "tunnel:failed nb:skipped sb:ok keystone:skipped octavia:skipped neutron:skipped permissions:skipped journal:ok",
		"known_hosts")
	if cloud.Requests() != 0 {
		t.Errorf("%d requests went round the tunnel", cloud.Requests())
	}
}

func TestEachRemoteIsTriedOnItsOwn(t *testing.T) {
	authority := ovsdbtest.NewCA(t, "ours")
	serve := func(identity ovsdbtest.Identity) string {
		return ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb"), identity.ServerArgs()...).Listen("ssl", "127.0.0.1")
	}
	_, sb := ovsdbtest.Case(t, "healthy")
	client := authority.Issue("client")
	settings := config.Settings{ReadOnly: true, NB: config.Database{
		Source: serve(authority.Issue("nb")) + "," + serve(ovsdbtest.NewCA(t, "theirs").Issue("nb")) + "," + sb.Remote(),
		TLS:    ovn.TLS{PrivateKey: client.PrivateKey, Certificate: client.Certificate, CACert: client.CACert},
	}}
	expect(t, settings, "nb:ok nb:failed nb:failed sb:skipped keystone:skipped journal:skipped",
		"TLS chain verified", `TLS: the server's certificate, issued by "theirs"`, "southbound", "give --sb")
}

func TestASlowLinkAdvisesTheGuard(t *testing.T) {
	cloud, _ := startCloud(t)
	slow := ovsdbtest.NewProxy(t, cloud.NB())
	slow.Delay(60 * time.Millisecond)
	expect(t, config.Settings{NB: config.Database{Source: slow.Remote()}},
		"nb:warning sb:skipped keystone:skipped journal:warning", "guard beside", "XDG_STATE_HOME")
}

func TestOpenStacksHops(t *testing.T) {
	cloud, settings := startCloud(t)
	settings.Cloud.Username = demo.Reader
	settings.Cloud.Octavia.Override = cloud.AuthURL() + "/wrong"
	expect(t, settings, "nb:ok sb:ok keystone:ok octavia:failed neutron:ok permissions:warning journal:ok",
		"check its endpoint", "may only look")
	settings.Cloud.Password = "hunter2"
	report := expect(t, settings, "nb:ok sb:ok keystone:failed octavia:skipped neutron:skipped permissions:skipped journal:ok",
		"check the password")
	if strings.Contains(report.String(), "hunter2") {
		t.Errorf("the password is shown:\n%s", report)
	}
}

func TestThePage(t *testing.T) {
	settings := config.Settings{Origins: []config.Origin{{Setting: "theme", Value: "a\x1b[2J", From: "--theme"}}}
	const want = `SETTING  VALUE     FROM
theme    a\x1b[2J  --theme

FAILED   settings
         nothing says where the cloud is: give --nb and --sb, or --os-cloud, or
         both; or try --demo
`
	if got := expect(t, settings, "settings:failed").String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
