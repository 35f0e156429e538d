package ovsdbtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Identity is the three files of one end of a TLS connection.
type Identity struct{ PrivateKey, Certificate, CACert string }

// ServerArgs are the options that give ovsdb-server this identity. Pass them to Serve, and then Listen for "ssl".
func (id Identity) ServerArgs() []string {
	return []string{"--private-key=" + id.PrivateKey, "--certificate=" + id.Certificate, "--ca-cert=" + id.CACert}
}

// OVSPKI has ovs-pki make a new CA, and a server's and a client's certificate named "server" and "client".
func OVSPKI(t testing.TB) (server, client Identity) {
	t.Helper()
	dir := t.TempDir()
	pki := func(args ...string) {
		t.Helper()
		options := []string{"--dir=" + filepath.Join(dir, "pki"), "--log=" + filepath.Join(dir, "log"), "--batch"}
		// ovs-pki names a certificate after its file, so it has to run beside it.
		Run(t, "sh", append(append([]string{"-c", `cd "$0" && exec "$@"`, dir, program(t, "ovs-pki")}, options...), args...)...)
	}
	pki("init")
	issue := func(name string) Identity {
		pki("req+sign", name, "switch")
		return Identity{
			PrivateKey:  filepath.Join(dir, name+"-privkey.pem"),
			Certificate: filepath.Join(dir, name+"-cert.pem"),
			CACert:      filepath.Join(dir, "pki", "switchca", "cacert.pem"),
		}
	}
	return issue("server"), issue("client")
}

// CA issues certificates that have a common name and no subject alternative name, as MicroOVN's do.
type CA struct {
	t           testing.TB
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	chain       []byte // its certificate and those above it, in PEM
}

// NewCA makes a root CA.
func NewCA(t testing.TB, name string) *CA {
	t.Helper()
	ca := &CA{t: t}
	ca.certificate, ca.key, ca.chain = ca.sign(name, true, time.Now().Add(time.Hour))
	return ca
}

// Intermediate makes a CA under this one. The CACert of what it issues holds the whole chain,
// which is where ovsdb-server finds the intermediates that it sends.
func (ca *CA) Intermediate(name string) *CA {
	ca.t.Helper()
	certificate, key, encoded := ca.sign(name, true, time.Now().Add(time.Hour))
	return &CA{t: ca.t, certificate: certificate, key: key, chain: append(encoded, ca.chain...)}
}

// Issue makes an identity that is valid for an hour.
func (ca *CA) Issue(name string) Identity {
	ca.t.Helper()
	return ca.IssueUntil(name, time.Now().Add(time.Hour))
}

// IssueUntil makes an identity that expires at that time, which may have passed.
func (ca *CA) IssueUntil(name string, expiry time.Time) Identity {
	ca.t.Helper()
	_, key, encoded := ca.sign(name, false, expiry)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(ca.t, err)
	return Identity{
		PrivateKey:  ca.save(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
		Certificate: ca.save(encoded),
		CACert:      ca.save(ca.chain),
	}
}

func (ca *CA) sign(name string, isCA bool, expiry time.Time) (*x509.Certificate, *ecdsa.PrivateKey, []byte) {
	ca.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(ca.t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: expiry.Add(-48 * time.Hour), NotAfter: expiry,
		IsCA: isCA, BasicConstraintsValid: true,
	}
	parent, parentKey := ca.certificate, ca.key
	if parent == nil {
		parent, parentKey = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	must(ca.t, err)
	certificate, err := x509.ParseCertificate(der)
	must(ca.t, err)
	return certificate, key, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func (ca *CA) save(content []byte) string {
	ca.t.Helper()
	path := filepath.Join(ca.t.TempDir(), "tls.pem")
	must(ca.t, os.WriteFile(path, content, 0o600))
	return path
}
