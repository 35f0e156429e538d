package ovn

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var goodRemotes = map[string]string{
	"tcp:192.0.2.1":                                             "[tcp:192.0.2.1:6642]",
	" tcp:a:1, ssl:b.example:2 ,\r\n":                           "[tcp:a:1 ssl:b.example:2]",
	"tcp:[fd00::1],tcp:[fe80::1%e0]:7":                          "[tcp:[fd00::1]:6642 tcp:[fe80::1%e0]:7]",
	"unix:my dir/sb.sock,unix:/s":                               "[unix:my dir/sb.sock unix:/s]",
	"cid:11111111-2222-3333-4444-555555555555,tcp:a,tcp:a:6642": "[tcp:a:6642]",
}

var badRemotes = map[string]string{
	"":                 "no SB server is named",
	"tcp:":             "names no host",
	"tcp::6642":        "names no host",
	"unix:":            "path is missing",
	"tcp:a:0":          "from 1 to 65535",
	"tcp:a:66420":      "from 1 to 65535",
	"tcp:a:":           "from 1 to 65535",
	"tcp:fd00::1:6642": "in brackets",
	"tcp:[a]:1":        "neither an IP address",
	"tcp://a:1":        "not a URL",
	"tcp:a:1 tcp:b:1":  "commas",
	"tcp:a:1,b:1":      "write it as tcp:",
	"http://a":         "write it as tcp:",
	"ptcp:6642":        "a client uses tcp:",
	"cid:7,tcp:a":      "not a UUID",
	"192.0.2.1:6642":   "starts with tcp:",
	"/absent/ovnsb.db": "no such file",
	"unix:/s\x1b[2J":   "control character",
	"cid:11111111-2222-3333-4444-555555555555": "no SB server is named",
}

func TestRemoteLists(t *testing.T) {
	for source, want := range goodRemotes {
		if list, err := parseRemotes(source, South); err != nil || fmt.Sprint(list.remotes) != want || IsFile(source) {
			t.Errorf("%q gave %v, %v", source, list.remotes, err)
		}
	}
	for source, want := range badRemotes {
		if _, err := Open(Config{Database: South, Source: source}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", source, err, want)
		}
	}
}

func FuzzRemotes(f *testing.F) {
	for _, seeds := range []map[string]string{goodRemotes, badRemotes} {
		for source := range seeds {
			f.Add(source)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		list, err := parseRemotes(source, North)
		if err != nil {
			if printable(err.Error()) != err.Error() {
				t.Errorf("the message %q is not printable", err)
			}
			return
		}
		for _, r := range list.remotes {
			if again, err := parseRemotes(r.String(), North); err != nil || !slices.Equal(again.remotes, []remote{r}) {
				t.Errorf("%q reads back as %v, %v", r, again.remotes, err)
			}
		}
	})
}

func TestIPv6Remote(t *testing.T) {
	t.Parallel()
	anyRow(t, watchLoaded(t, North, serveNorth(t).Listen("tcp", "[::1]")).state().LoadBalancers)
}

func TestDefaultSocket(t *testing.T) {
	dir := t.TempDir()
	getenv := func(name string) string { return map[string]string{"OVN_RUNDIR": dir}[name] }
	path := filepath.Join(dir, "ovnnb_db.sock")
	listener, err := net.Listen("unix", path)
	must(t, err)
	defer listener.Close()
	if remote, found := DefaultSocket(North, getenv); !found || remote != "unix:"+path {
		t.Errorf("NB is at %q, %v", remote, found)
	}
	if _, found := DefaultSocket(South, getenv); found {
		t.Error("an SB socket was found")
	}
	if _, err := Open(Config{Source: path}); err == nil || !strings.Contains(err.Error(), "unix:"+path) {
		t.Errorf("a socket given as a file gave %v", err)
	}
}
