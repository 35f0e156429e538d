package ovn

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"syscall"

	"ovnsight/ovn/row"
)

// dial opens a stream to the remote, through TLS if it asks for that. It also returns the certificates of both ends.
func (s *Source) dial(ctx context.Context, r remote) (net.Conn, []row.Certificate, error) {
	dialer, network := s.config.Dial, "tcp"
	if dialer == nil {
		dialer = new(net.Dialer).DialContext
	}
	if r.method == "unix" {
		network = "unix"
	}
	dialCtx, cancel := context.WithTimeout(ctx, s.timing.Dial)
	defer cancel()
	stream, err := dialer(dialCtx, network, r.address)
	if err != nil {
		return nil, nil, s.explainDial(err)
	}
	if r.method != "ssl" {
		return stream, nil, nil
	}
	config, err := s.config.TLS.load()
	var secured *tls.Conn
	if err == nil {
		secured, err = s.handshake(ctx, stream, config)
	}
	if err != nil {
		_ = stream.Close()
		return nil, nil, err
	}
	return secured, s.config.TLS.certificates(r, config, secured.ConnectionState()), nil
}

func (s *Source) explainDial(err error) *Failure {
	_, lookup := errors.AsType[*net.DNSError](err)
	timeout, isNet := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fail(StageDial, "check that ovsdb-server runs and listens there", "connection refused")
	case errors.Is(err, syscall.EAGAIN):
		return fail(StageDial, "it may be starting, or overloaded", "the server is not accepting connections")
	case lookup:
		return fail(StageDial, "check its spelling, or use a jump host (-J) that knows it", "the host name does not resolve")
	case isNet && timeout.Timeout():
		return fail(StageDial, "check the address and any firewall, or use a jump host (-J)", "no answer within %v", s.timing.Dial)
	case s.config.Dial != nil:
		return fail(StageDial, "", "%v", err) // a tunnel explains itself
	case errors.Is(err, fs.ErrNotExist):
		return fail(StageDial, "check the path, and that ovsdb-server runs on this host", "there is no such socket")
	case errors.Is(err, fs.ErrPermission):
		return fail(StageDial, "run as a user who may use the socket, usually root", "permission denied")
	}
	return fail(StageDial, "check the address, or use a jump host (-J)", "%v", rootCause(err))
}

func (s *Source) handshake(ctx context.Context, stream net.Conn, config *tls.Config) (*tls.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, s.silenceLimit())
	defer cancel()
	secured := tls.Client(stream, config)
	err := secured.HandshakeContext(ctx)
	if err == nil {
		return secured, nil
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return nil, failure
	}
	if isAlert(err) {
		return nil, refusedCertificate(err)
	}
	return nil, fail(StageTLS, "if the server does not use TLS, write tcp: in place of ssl:",
		"the TLS handshake failed: %v", rootCause(err))
}

// isAlert reports whether the server ended a TLS connection with a reason.
func isAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

func refusedCertificate(err error) *Failure {
	return fail(StageTLS, "use a current certificate signed by the CA that the server trusts",
		"the server refused our certificate (%v)", rootCause(err))
}

// rootCause strips the wrappers that repeat an address or a path.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
