// Package hosttest turns the demo's simulated switches into reports, and into tools that a real prefix can run.
package hosttest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo/vswitch"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/hosts"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// Report is what a gateway chassis with this switch says at a given time. No process is started.
func Report(t testing.TB, h *vswitch.Host, read time.Time) *host.Report {
	t.Helper()
	answer := func(_ string, words []string) (string, string, int) { return h.Run(words) }
	pool, err := hosts.New(t.Context(), hosts.Config{Hosts: config.Hosts{BuiltIn: answer}})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	report := pool.Ask(t.Context(), hosts.Target{Chassis: text.Name(h.SystemID), BFD4: true, BFD6: true})
	report.Read = read
	return report
}

// A tool prints the file that its words choose, in the folder of the host that $CHASSIS names.
const toolScript = `#!/bin/sh
case "$*" in *dump-tables*) file=tables ;; *udp6,*) file=udp6 ;; *udp,*) file=udp ;;
  *dpif/show*) file=ports ;; *ofproto/trace*) file=trace ;; *) file=${0##*/} ;; esac
exec cat "${0%/*}/hosts/$CHASSIS/$file"
`

// Install writes the tools, and a sudo that changes nothing, into a folder. Put it first in PATH, and set CHASSIS.
func Install(t testing.TB, folder string) {
	t.Helper()
	for _, tool := range []string{"ovs-vsctl", "ovs-ofctl", "ovs-appctl", "ovn-appctl", "ip"} {
		write(t, filepath.Join(folder, tool), toolScript)
	}
	write(t, filepath.Join(folder, "sudo"), "#!/bin/sh\nshift\nexec \"$@\"\n")
}

// Put has the tools of a folder show this switch from now on. They never fail.
func Put(t testing.TB, folder string, h *vswitch.Host) {
	t.Helper()
	for file, line := range map[string]string{
		"ovs-vsctl": "ovs-vsctl list", "tables": "ovs-ofctl dump-tables", "udp": "ovs-ofctl dump-flows", "udp6": "ovs-ofctl dump-flows udp6,tp_dst=3784",
		"ovn-appctl": "ovn-appctl connection-status", "ip": "ip eno1", "ports": "ovs-appctl dpif/show",
	} {
		printed, _, _ := h.Run(strings.Fields(line))
		write(t, filepath.Join(folder, "hosts", h.SystemID, file), printed)
	}
}

// PutTrace has a host's ofproto/trace answer every question as it would this one.
func PutTrace(t testing.TB, folder string, h *vswitch.Host, flow string) {
	t.Helper()
	printed, _, _ := h.Run([]string{"ovs-appctl", "ofproto/trace", "br-int", flow})
	write(t, filepath.Join(folder, "hosts", h.SystemID, "trace"), printed)
}

func write(t testing.TB, path, content string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path+".new", []byte(content), 0o700)
	}
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		t.Fatal(fmt.Errorf("cannot write a simulated tool: %w", err))
	}
}
