package sshtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// AddHosts lets a hop run commands, with a folder first in their PATH, and has Config lead there under more names.
// Each name's commands find its first label in $CHASSIS.
func (c *Chain) AddHosts(t testing.TB, hop, tools string, names ...string) {
	t.Helper()
	read := func(path string) string {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	server := filepath.Join(filepath.Dir(c.Config), hop+".conf")
	write(t, server, fmt.Sprintf("MaxSessions 1\nAcceptEnv CHASSIS\nSetEnv PATH=%s:/usr/bin:/bin HOME=%[1]s\n", tools)+read(server))
	var entries strings.Builder
	for _, name := range names {
		chassis, _, _ := strings.Cut(name, ".")
		fmt.Fprintf(&entries, "Host %s\n  SetEnv CHASSIS=%s\n", name, chassis)
	}
	write(t, c.Config, entries.String()+strings.Replace(read(c.Config), "Host "+hop+"\n", "Host "+hop+" "+strings.Join(names, " ")+"\n", 1))
}
