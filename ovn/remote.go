package ovn

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"ovnsight/ovn/row"
)

// remote is one server of a list.
type remote struct {
	method  string // tcp, ssl or unix
	address string // host:port, or a path
}

func (r remote) String() string { return r.method + ":" + r.address }

// remoteList is the servers of one database, and the cluster that they must belong to if one was named.
type remoteList struct {
	remotes []remote
	cluster row.UUID
}

var (
	methodPrefix = regexp.MustCompile(`^(?i:p?(tcp|ssl|unix)|cid|tls|https?):`)
	hostName     = regexp.MustCompile(`^[A-Za-z0-9_]([A-Za-z0-9_.-]*)$`)
)

// IsFile reports whether source names a database file rather than a list of remotes.
func IsFile(source string) bool {
	source = strings.TrimSpace(source)
	return source != "" && !methodPrefix.MatchString(source)
}

func parseRemotes(source string, db Database) (remoteList, error) {
	var list remoteList
	for entry := range strings.SplitSeq(source, ",") {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		if err := list.add(entry, db); err != nil {
			return remoteList{}, fmt.Errorf("%s remote %q: %w", db, entry, err)
		}
	}
	if len(list.remotes) == 0 {
		facts := db.facts()
		return remoteList{}, fmt.Errorf("no %s server is named: give %s tcp:HOST:%s, or a database file", db, facts.flag, facts.port)
	}
	return list, nil
}

func (l *remoteList) add(entry string, db Database) error {
	if strings.ContainsFunc(entry, unicode.IsControl) {
		return errors.New("it holds a control character; separate remotes with commas")
	}
	method, address, _ := strings.Cut(entry, ":")
	switch method {
	case "cid":
		id, err := uuid.Parse(address)
		if err != nil {
			return errors.New("the cluster id is not a UUID; `ovsdb-tool db-cid FILE` prints it")
		}
		l.cluster = row.UUID(id)
		return nil
	case "unix":
		if address == "" {
			return fmt.Errorf("the socket's path is missing; write unix:/run/ovn/%s", db.facts().socket)
		}
	case "tcp", "ssl":
		var err error
		address, err = parseHostPort(address, db.facts().port)
		if err != nil {
			return err
		}
	case "ptcp", "pssl", "punix":
		return fmt.Errorf("%s: is how a server listens; a client uses %s: in its place", method, method[1:])
	default:
		return errors.New("write it as tcp:HOST:PORT, ssl:HOST:PORT or unix:PATH")
	}
	if r := (remote{method, address}); !slices.Contains(l.remotes, r) {
		l.remotes = append(l.remotes, r)
	}
	return nil
}

func parseHostPort(address, defaultPort string) (string, error) {
	if strings.HasPrefix(address, "//") {
		return "", errors.New("a remote is not a URL; leave out the //")
	}
	if strings.ContainsFunc(address, unicode.IsSpace) {
		return "", errors.New("it holds a space; separate remotes with commas")
	}
	bracketed := strings.HasPrefix(address, "[")
	if !bracketed && strings.Count(address, ":") > 1 {
		return "", fmt.Errorf("it has too many colons; an IPv6 address goes in brackets, as in [fd00::1]:%s", defaultPort)
	}
	if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
		address += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" {
		return "", fmt.Errorf("it names no host; write HOST:%s or [IPV6]:%[1]s", defaultPort)
	}
	if _, err := netip.ParseAddr(host); err != nil && (bracketed || !hostName.MatchString(host)) {
		return "", fmt.Errorf("%q is neither an IP address nor a host name", host)
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", fmt.Errorf("the port must be a number from 1 to 65535; the usual one is %s", defaultPort)
	}
	return net.JoinHostPort(host, port), nil
}

var runDirectories = []string{
	"/run/ovn", "/var/run/ovn", "/usr/local/var/run/ovn", "/var/snap/microovn/common/run/ovn", "/run/openvswitch",
}

// DefaultSocket looks for the socket of a server on this host: in $OVN_RUNDIR if that is set, else in the usual places.
// If there is none, remote is the first place that was tried.
func DefaultSocket(db Database, getenv func(string) string) (remote string, found bool) {
	directories := runDirectories
	if directory := getenv("OVN_RUNDIR"); directory != "" {
		directories = []string{directory}
	}
	for _, directory := range directories {
		path := filepath.Join(directory, db.facts().socket)
		if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
			return "unix:" + path, true
		}
	}
	return "unix:" + filepath.Join(directories[0], db.facts().socket), false
}
