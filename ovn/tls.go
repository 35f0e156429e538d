package ovn

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"ovnsight/ovn/row"
)

const maxPEMSize = 4 << 20

var byteOrderMark = []byte("\uFEFF")

// load reads the files. It runs for each connection, so that renewed certificates need no restart.
func (t TLS) load() (*tls.Config, error) {
	if t.CACert == "none" {
		return nil, fail(StageConfig, "give --ca-cert the certificate of the CA that signed the server's",
			"the server's certificate is always verified, so the CA cannot be \"none\"")
	}
	key, err := readPEM(t.PrivateKey, "private key", "--private-key", "PRIVATE KEY-----")
	if err != nil {
		return nil, err
	}
	certificate, err := readPEM(t.Certificate, "certificate", "--certificate", "BEGIN CERTIFICATE")
	if err != nil {
		return nil, err
	}
	authorities, err := readPEM(t.CACert, "CA certificate", "--ca-cert", "BEGIN CERTIFICATE")
	if err != nil {
		return nil, err
	}
	if bytes.Contains(key, []byte("ENCRYPTED")) {
		return nil, fail(StageConfig, "decrypt it with `openssl pkey`", "the private key %s has a passphrase", t.PrivateKey)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fail(StageConfig, "give a certificate and the key that it was made for",
			"the certificate %s and the private key %s are not a pair (%v)", t.Certificate, t.PrivateKey, err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(authorities) {
		return nil, fail(StageConfig, "copy it again", "the CA certificate %s is damaged", t.CACert)
	}
	return &tls.Config{
		MinVersion:           tls.VersionTLS12,
		ServerName:           t.ServerName,
		RootCAs:              roots,
		Certificates:         []tls.Certificate{pair},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil },
		// Go's own check insists on a name, which OVN's certificates seldom carry. verify checks the chain in its place.
		InsecureSkipVerify: true, //nolint:gosec // see above
		VerifyConnection:   func(state tls.ConnectionState) error { return t.verify(state.PeerCertificates, roots) },
	}, nil
}

func readPEM(path, what, flag, marker string) ([]byte, error) {
	if path == "" {
		return nil, fail(StageConfig, "give "+flag+" FILE", "an ssl: remote needs a %s", what)
	}
	file, err := os.Open(path)
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, maxPEMSize))
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fail(StageConfig, "run as a user who may, or use a copy", "you may not read the %s %s", what, path)
	case err != nil:
		return nil, fail(StageConfig, "check "+flag, "cannot read the %s %s: %v", what, path, rootCause(err))
	case !bytes.Contains(content, []byte(marker)):
		return nil, fail(StageConfig, "check "+flag, "%s holds no %s in PEM form", path, what)
	}
	return bytes.TrimPrefix(content, byteOrderMark), nil
}

func (t TLS) verify(chain []*x509.Certificate, roots *x509.CertPool) error {
	if len(chain) == 0 {
		return fail(StageTLS, "give the server a certificate", "the server sent no certificate")
	}
	leaf := chain[0]
	_, err := trustedChains(chain, roots)
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return fail(StageTLS, "renew it, or correct this host's clock", "the certificate %q is valid only from %s to %s",
			invalid.Cert.Subject.CommonName, invalid.Cert.NotBefore.Format(time.DateOnly), invalid.Cert.NotAfter.Format(time.DateOnly))
	}
	if err != nil {
		return fail(StageTLS, "give --ca-cert the CA that signed it, with any intermediates",
			"the server's certificate, issued by %q, is not trusted by the CA in %s (%v)", leaf.Issuer.CommonName, t.CACert, err)
	}
	return t.verifyName(leaf)
}

func trustedChains(sent []*x509.Certificate, roots *x509.CertPool) ([][]*x509.Certificate, error) {
	intermediates := x509.NewCertPool()
	for _, certificate := range sent[1:] {
		intermediates.AddCert(certificate)
	}
	return sent[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
}

// certificates lists those that a connection rests on. The CA file may hold others, which nothing uses.
func (t TLS) certificates(r remote, config *tls.Config, state tls.ConnectionState) []row.Certificate {
	chains, _ := trustedChains(state.PeerCertificates, config.RootCAs) // the handshake has verified them
	return append(row.ServerCertificates(r.String(), chains), row.ClientCertificates(t.Certificate, &config.Certificates[0])...)
}

func (t TLS) verifyName(leaf *x509.Certificate) error {
	if t.ServerName == "" || leaf.VerifyHostname(t.ServerName) == nil {
		return nil
	}
	names := append([]string(nil), leaf.DNSNames...)
	for _, address := range leaf.IPAddresses {
		names = append(names, address.String())
	}
	if len(names) == 0 {
		names = []string{leaf.Subject.CommonName}
	}
	for _, name := range names {
		// ovs-pki appends the time of issue to the name that it was given.
		if given, _, _ := strings.Cut(name, " id:"); strings.EqualFold(given, t.ServerName) || name == t.ServerName {
			return nil
		}
	}
	return fail(StageTLS, "correct the server name, or leave it out",
		"the server's certificate is for %q, not %q", strings.Join(names, ", "), t.ServerName)
}
