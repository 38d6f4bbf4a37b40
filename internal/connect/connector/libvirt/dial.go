package libvirt

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/mapek-project/mapek/internal/base/secret"
)

// usualSockets are those of libvirtd, or of its proxy, and of the modular daemon for QEMU.
var usualSockets = []string{"/var/run/libvirt/libvirt-sock", "/var/run/libvirt/virtqemud-sock"}

// loginError is the failure of a host that is up, and so is no sign of sleep.
type loginError struct{ error }

func (e loginError) Unwrap() error { return e.error }

// dial returns a stream to a daemon. It reads keys and certificates each time, since those are renewed in place.
func (s Settings) dial(ctx context.Context, address Address) (net.Conn, error) {
	var dialer net.Dialer
	if address.Transport == transportUnix {
		return dialSocket(address, func(path string) (net.Conn, error) { return dialer.DialContext(ctx, "unix", path) })
	}
	socket, err := dialer.DialContext(ctx, "tcp", address.Host)
	if err != nil || address.Transport == transportTCP {
		return socket, err
	}
	// The handshakes take no context.
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()
	handshake := s.handshakeTLS
	if address.Transport == transportSSH {
		handshake = s.tunnel
	}
	stream, err := handshake(socket, address)
	if err == nil {
		return stream, nil
	}
	_ = socket.Close()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, loginError{err}
}

func dialSocket(address Address, dial func(path string) (net.Conn, error)) (net.Conn, error) {
	paths := usualSockets
	if address.Socket != "" {
		paths = []string{address.Socket}
	}
	var failures []string
	for _, path := range paths {
		stream, err := dial(path)
		if err == nil {
			return stream, nil
		}
		failures = append(failures, err.Error())
	}
	return nil, errors.New(strings.Join(failures, "; "))
}

func (s Settings) handshakeTLS(socket net.Conn, address Address) (net.Conn, error) {
	config, err := s.TLS.Config()
	if err != nil {
		return nil, err
	}
	config.ServerName, _, _ = net.SplitHostPort(address.Host)
	stream := tls.Client(socket, config)
	if err := stream.Handshake(); err != nil { //nolint:noctx // dial closes the socket when its context ends
		return nil, err
	}
	// The daemon sends the byte 1 once it has checked the client's certificate.
	var verdict [1]byte
	_, err = io.ReadFull(stream, verdict[:])
	if err != nil || verdict[0] != 1 {
		return nil, fmt.Errorf("the daemon does not accept the certificate %s", s.TLS.Cert)
	}
	return outerStream{stream, socket}, nil
}

// outerStream closes the socket beneath a stream, since a polite close would wait for a silent host.
type outerStream struct {
	net.Conn
	socket net.Conn
}

func (s outerStream) Close() error { return s.socket.Close() }

// tunnel logs in, and has the server forward the daemon's socket.
func (s Settings) tunnel(socket net.Conn, address Address) (net.Conn, error) {
	config, err := s.SSH.Login(address.User, address.Host, new(secret.Keeper))
	if err != nil {
		return nil, err
	}
	connection, channels, requests, err := ssh.NewClientConn(socket, address.Host, config)
	if err != nil {
		return nil, err
	}
	client := ssh.NewClient(connection, channels, requests)
	stream, err := dialSocket(address, func(path string) (net.Conn, error) { return client.Dial("unix", path) })
	if err != nil {
		return nil, fmt.Errorf("%s is logged in, but cannot open libvirt's socket: %w", address.User, err)
	}
	return outerStream{stream, socket}, nil
}
