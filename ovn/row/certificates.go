package row

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"slices"
	"time"
)

// CertificateNotice is how long before its end a certificate is reported.
const CertificateNotice = 14 * 24 * time.Hour

// CertificateUse is whose a certificate is.
type CertificateUse string

// The uses. The values appear in JSON output, in metrics and in recordings.
const (
	ClientCertificate CertificateUse = "client"
	ServerCertificate CertificateUse = "server"
	CACertificate     CertificateUse = "ca"
)

// Certificate is one that a TLS connection rests on.
type Certificate struct {
	Use CertificateUse
	// Where is the server that it was met at, or the file of our own.
	Where string
	// Fingerprint is the start of its SHA-256, in hexadecimal.
	Fingerprint, Subject string
	Ends                 time.Time
}

// ServerCertificates describes a server's chain. Of several, as while a CA is replaced, it takes the one that lasts longest.
func ServerCertificates(server string, chains [][]*x509.Certificate) []Certificate {
	if len(chains) == 0 {
		return nil
	}
	end := func(chain []*x509.Certificate) time.Time {
		return slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
	}
	var described []Certificate
	use := ServerCertificate
	for _, certificate := range slices.MaxFunc(chains, func(a, b []*x509.Certificate) int { return end(a).Compare(end(b)) }) {
		described, use = append(described, describeCertificate(use, server, certificate)), CACertificate
	}
	return described
}

// ClientCertificates describes our own certificate, and those that its file adds to it.
func ClientCertificates(file string, ours *tls.Certificate) []Certificate {
	var described []Certificate
	use := ClientCertificate
	for _, encoded := range ours.Certificate {
		if certificate, err := x509.ParseCertificate(encoded); err == nil {
			described = append(described, describeCertificate(use, file, certificate))
		}
		use = CACertificate
	}
	return described
}

func describeCertificate(use CertificateUse, where string, certificate *x509.Certificate) Certificate {
	const fingerprintBytes = 8
	sum := sha256.Sum256(certificate.Raw)
	subject := certificate.Subject.CommonName
	if subject == "" && len(certificate.DNSNames) > 0 {
		subject = certificate.DNSNames[0]
	}
	return Certificate{
		Use: use, Where: where, Fingerprint: hex.EncodeToString(sum[:fingerprintBytes]),
		Subject: cmp.Or(subject, certificate.Subject.String()), Ends: certificate.NotAfter.UTC(),
	}
}
