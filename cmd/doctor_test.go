package cmd_test

import (
	"encoding/json"
	"strings"
	"testing"

	"ovnsight/cmd"
)

func TestDoctorsJSONAndExitCode(t *testing.T) {
	const healthy = "../test/cases/healthy/"
	for _, c := range []struct {
		args, checks string
		exit         int
	}{
		{"--demo", "keystone:ok octavia:ok neutron:ok permissions:ok journal:skipped", 0},
		{"--nb " + healthy + "nb.db.gz", "nb:ok sb:skipped", 0},
		{"--nb " + healthy + "sb.db.gz", "nb:failed", 1},
		{"--history ../backend/disk/history/testdata/v1", "history:warning", 0},
		{"--from ../backend/disk/history/testdata/v1.snap", "history:ok", 0},
		{"--history " + healthy, "history:failed", 1},
		{"--context absent", "settings:failed", 1},
	} {
		var out, errOut strings.Builder
		exit := cmd.Run(t.Context(), strings.Fields("doctor -o json "+c.args), nil, &out, &errOut, func(string) string { return "" })
		var report struct {
			Checks []struct{ Hop, Status string }
		}
		err := json.Unmarshal([]byte(out.String()), &report)
		var checks []string
		for _, check := range report.Checks {
			checks = append(checks, check.Hop+":"+check.Status)
		}
		if err != nil || exit != c.exit || !strings.Contains(strings.Join(checks, " "), c.checks) {
			t.Errorf("%s: want exit %d and %s, got %d (%v):\n%s%s", c.args, c.exit, c.checks, exit, err, &out, &errOut)
		}
	}
}
