package ovn

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"ovnsight/test/ovsdbtest"
)

func asTLS(id ovsdbtest.Identity, serverName string) TLS {
	return TLS{PrivateKey: id.PrivateKey, Certificate: id.Certificate, CACert: id.CACert, ServerName: serverName}
}

func serveTLS(t *testing.T, id ovsdbtest.Identity) (remote string) {
	t.Helper()
	return serveNorth(t, id.ServerArgs()...).Listen("ssl", "127.0.0.1")
}

func TestTLSConnects(t *testing.T) {
	t.Parallel()
	pkiServer, pkiClient := ovsdbtest.OVSPKI(t)
	root := ovsdbtest.NewCA(t, "root")
	client := root.Issue("client")
	fromWindows := func(path string) string {
		content, err := os.ReadFile(path)
		must(t, err)
		return writeFile(t, append([]byte("\uFEFF"), bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))...))
	}
	pki, noSAN := serveTLS(t, pkiServer), serveTLS(t, root.Issue("db1"))
	for name, cfg := range map[string]Config{
		"ovs-pki":          {Source: pki, TLS: asTLS(pkiClient, "")},
		"ovs-pki, by name": {Source: pki, TLS: asTLS(pkiClient, "server")},
		"no SAN":           {Source: noSAN, TLS: asTLS(client, "")},
		"no SAN, by name":  {Source: noSAN, TLS: asTLS(client, "db1")},
		"intermediate":     {Source: serveTLS(t, root.Intermediate("middle").Issue("db2")), TLS: asTLS(client, "")},
		"CRLF and BOM": {Source: noSAN, TLS: TLS{
			PrivateKey: fromWindows(client.PrivateKey), Certificate: fromWindows(client.Certificate), CACert: fromWindows(client.CACert),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, cfg)
			w.awaitCurrent()
			anyRow(t, w.state().LoadBalancers)
		})
	}
}

func TestTLSRefuses(t *testing.T) {
	t.Parallel()
	ours, theirs := ovsdbtest.NewCA(t, "ours"), ovsdbtest.NewCA(t, "theirs")
	client, stranger, impostor := asTLS(ours.Issue("client"), ""), theirs.Issue("client"), theirs.Issue("db")
	stranger.CACert, impostor.CACert = client.CACert, client.CACert
	good, plain := serveTLS(t, ours.Issue("db")), serveNorth(t).Listen("tcp", "127.0.0.1")
	for _, c := range []struct {
		remote string
		tls    TLS
		stage  Stage
		want   string
	}{
		{serveTLS(t, impostor), client, StageTLS, `issued by "theirs", is not trusted`},
		{serveTLS(t, ours.IssueUntil("db", time.Now().Add(-time.Hour))), client, StageTLS, "valid only from"},
		{good, asTLS(ours.Issue("client"), "other"), StageTLS, `is for "db", not "other"`},
		{good, asTLS(stranger, ""), StageTLS, "refused our certificate"},
		{strings.Replace(plain, "tcp:", "ssl:", 1), client, StageTLS, "write tcp:"},
		{strings.Replace(good, "ssl:", "tcp:", 1), TLS{}, StageProtocol, "write ssl:"},
	} {
		failure := Probe(t.Context(), Config{Source: c.remote, TLS: c.tls})[0].Failure
		if failure == nil || failure.Stage != c.stage || !strings.Contains(failure.Error(), c.want) {
			t.Errorf("got %#v, want stage %s and %q", failure, c.stage, c.want)
		}
	}
}

func TestBadTLSFiles(t *testing.T) {
	ca, encrypted := ovsdbtest.NewCA(t, "ca"), writeFile(t, []byte("-----BEGIN ENCRYPTED PRIVATE KEY-----\n"))
	for want, spoil := range map[string]func(*TLS){
		"needs a private key; give --private-key": func(c *TLS) { c.PrivateKey = "" },
		"needs a CA certificate":                  func(c *TLS) { c.CACert = "" },
		"always verified":                         func(c *TLS) { c.CACert = "none" },
		"no such file":                            func(c *TLS) { c.Certificate += ".absent" },
		"is a directory":                          func(c *TLS) { c.CACert = t.TempDir() },
		"holds no private key":                    func(c *TLS) { c.PrivateKey, c.Certificate = c.Certificate, c.PrivateKey },
		"not a pair":                              func(c *TLS) { c.PrivateKey = ca.Issue("other").PrivateKey },
		"has a passphrase":                        func(c *TLS) { c.PrivateKey = encrypted },
	} {
		files := asTLS(ca.Issue("client"), "")
		spoil(&files)
		if _, err := Open(Config{Source: "ssl:db.invalid", TLS: files}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
