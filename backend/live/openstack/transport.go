package openstack

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"sync/atomic"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/ovn/row"
)

// parallel is how many requests a service gets from us at once.
const parallel = 8

// transport carries every request of a Client, and is where read-only is enforced.
type transport struct {
	reads *http.Transport
	// A write gets a new connection. On a kept one that had died, there would be no telling whether it arrived.
	writes       *http.Transport
	readOnly     bool
	tokenURL     string
	certificates certificates
}

func newTransport(options Options, tokenURL string) (*transport, error) {
	tlsConfig, err := newTLSConfig(options.Cloud)
	if err != nil {
		return nil, err
	}
	reads := &http.Transport{
		DialContext: options.Dial, TLSClientConfig: tlsConfig, TLSHandshakeTimeout: 15 * time.Second,
		MaxConnsPerHost: parallel, MaxIdleConnsPerHost: parallel, IdleConnTimeout: 50 * time.Second,
	}
	if options.Dial == nil {
		reads.DialContext = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
		reads.Proxy = http.ProxyFromEnvironment
	}
	writes := reads.Clone()
	writes.DisableKeepAlives = true
	t := &transport{reads: reads, writes: writes, readOnly: options.ReadOnly, tokenURL: tokenURL}
	t.certificates.byServer = map[string][]row.Certificate{}
	if len(tlsConfig.Certificates) > 0 {
		t.certificates.ours = row.ClientCertificates(options.Cloud.ClientCert, &tlsConfig.Certificates[0])
	}
	return t, nil
}

func isRead(request *http.Request) bool {
	return request.Method == http.MethodGet || request.Method == http.MethodHead
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.exchange(request)
	if err == nil {
		redact(request, response)
		t.certificates.note(request.URL.Host, response.TLS)
	}
	return response, err
}

func (t *transport) exchange(request *http.Request) (*http.Response, error) {
	if isRead(request) {
		return t.reads.RoundTrip(request)
	}
	if t.readOnly && (request.Method != http.MethodPost || request.URL.String() != t.tokenURL) {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, ErrReadOnly
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := t.writes.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if sent, tracked := request.Context().Value(sentKey{}).(*atomic.Bool); tracked && request.URL.String() != t.tokenURL {
		sent.Store(connected.Load())
	}
	return response, err
}

// sentKey is the context key of an *atomic.Bool that the transport sets if a write may have left.
type sentKey struct{}

// checkRedirect follows a read within its own origin. Anything else comes back as the 3xx answer that it is: another
// host must not get the token or the password, and net/http would turn a redirected write into a read that succeeds.
func checkRedirect(next *http.Request, via []*http.Request) error {
	const most = 5
	origin := via[0]
	if !isRead(origin) || next.URL.Scheme != origin.URL.Scheme || next.URL.Host != origin.URL.Host || len(via) > most {
		return http.ErrUseLastResponse
	}
	return nil
}

func newTLSConfig(cloud config.Cloud) (*tls.Config, error) {
	tlsConfig := &tls.Config{InsecureSkipVerify: cloud.Insecure} //nolint:gosec // the user's verify: false; doctor warns of it
	if cloud.CACert != "" {
		bundle, err := os.ReadFile(cloud.CACert)
		if err != nil {
			return nil, fmt.Errorf("cannot read the cloud's CA bundle (cacert or OS_CACERT): %w", err)
		}
		tlsConfig.RootCAs = x509.NewCertPool()
		if !tlsConfig.RootCAs.AppendCertsFromPEM(bytes.TrimPrefix(bundle, []byte("\ufeff"))) {
			return nil, fmt.Errorf("the cloud's CA bundle %s holds no PEM certificate: check cacert or OS_CACERT", cloud.CACert)
		}
	}
	if cloud.ClientCert == "" && cloud.ClientKey != "" {
		return nil, errors.New("the cloud has a client key but no certificate: set cert or OS_CERT")
	}
	if cloud.ClientCert != "" {
		pair, err := tls.LoadX509KeyPair(cloud.ClientCert, cmp.Or(cloud.ClientKey, cloud.ClientCert))
		if err != nil {
			return nil, fmt.Errorf("cannot use the client certificate %s (cert and key, or OS_CERT and OS_KEY): %w", cloud.ClientCert, err)
		}
		tlsConfig.Certificates = []tls.Certificate{pair}
	}
	return tlsConfig, nil
}
