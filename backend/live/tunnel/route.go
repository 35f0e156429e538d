package tunnel

import (
	"fmt"
	"net/netip"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// route is what ssh is asked to do.
type route struct {
	ssh     string
	hops    []hop
	configs []string // the ssh config files that apply
}

type hop struct {
	written          string
	user, host, port string
}

// ssh passes the hops to a shell, so only plain characters are let through, and nothing that looks like an option.
var hopSyntax = regexp.MustCompile(`^(?:(\w[\w.+@-]*)@)?(?:(\w[\w.+-]*)|\[([0-9A-Fa-f:.]+)\])(?::(\d{1,5}))?$`)

func newRoute(jump, sshConfig string) (route, error) {
	var r route
	for written := range strings.SplitSeq(jump, ",") {
		next, err := parseHop(strings.TrimPrefix(strings.TrimSpace(written), "ssh://"))
		if err != nil {
			return route{}, err
		}
		r.hops = append(r.hops, next)
	}
	if sshConfig == "" {
		home := "~"
		if current, err := user.Current(); err == nil && current.HomeDir != "" {
			home = current.HomeDir // as ssh does, whatever HOME says
		}
		r.configs = []string{filepath.Join(home, ".ssh/config"), "/etc/ssh/ssh_config"}
		return r, nil
	}
	path, err := filepath.Abs(sshConfig)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return route{}, fmt.Errorf("cannot read the ssh config: %w", err)
	}
	if strings.ContainsAny(path, "\"\\\r\n*?[%$") {
		return route{}, fmt.Errorf("ssh would misread the name of the config file %q: move it to a plainer path", path)
	}
	r.configs = []string{path}
	return r, nil
}

func parseHop(written string) (hop, error) {
	parts := hopSyntax.FindStringSubmatch(written)
	if parts == nil {
		return hop{}, fmt.Errorf("%q is not a jump host: write [user@]host[:port], with an IPv6 address in brackets "+
			"and commas between hops", written)
	}
	parsed := hop{written: written, user: parts[1], host: parts[2] + parts[3], port: parts[4]}
	if _, err := netip.ParseAddr(parts[3]); parts[3] != "" && err != nil {
		return hop{}, fmt.Errorf("jump host %q: %s is not an IPv6 address", written, parts[3])
	}
	if port, err := strconv.ParseUint(parsed.port, 10, 16); parsed.port != "" && (err != nil || port == 0) {
		return hop{}, fmt.Errorf("jump host %q: a port is between 1 and 65535", written)
	}
	return parsed, nil
}

func (r route) last() hop { return r.hops[len(r.hops)-1] }

// destination is the end of an ssh command line that logs in to the last hop.
func (r route) destination() []string {
	var arguments, earlier []string
	for _, through := range r.hops[:len(r.hops)-1] {
		earlier = append(earlier, through.written)
	}
	if len(earlier) > 0 {
		arguments = append(arguments, "-J", strings.Join(earlier, ","))
	}
	if r.last().user != "" {
		arguments = append(arguments, "-l", r.last().user)
	}
	if r.last().port != "" {
		arguments = append(arguments, "-p", r.last().port)
	}
	return append(arguments, r.last().host)
}

// config puts our settings before the user's, where they win. They are a file, because ssh hands -F on to the ssh
// that it runs for each earlier hop, and does not hand on -o.
func (r route) config(interactive bool) string {
	lines := []string{"BatchMode yes", "StrictHostKeyChecking yes", "ServerAliveInterval 3", "ConnectTimeout 10"}
	if interactive {
		// The interval also limits the wait for a second factor. ConnectTimeout would run while an earlier hop asks.
		lines = []string{"StrictHostKeyChecking ask", "ServerAliveInterval 20"}
	}
	lines = append(lines,
		"ServerAliveCountMax 3",
		"NoHostAuthenticationForLocalhost no",
		"ControlMaster no",
		"ControlPersist no",
		"ClearAllForwardings yes",
		"LogLevel INFO",
	)
	for _, path := range r.configs {
		lines = append(lines, `Include "`+path+`"`)
	}
	return strings.Join(lines, "\n") + "\n"
}
