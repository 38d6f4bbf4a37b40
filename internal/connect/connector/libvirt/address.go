package libvirt

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/mapek-project/mapek/internal/connect/config/setting"
)

// transport is the part of a libvirt URI after "qemu+".
type transport string

const (
	transportUnix transport = "unix"
	transportTCP  transport = "tcp"
	transportTLS  transport = "tls"
	transportSSH  transport = "ssh"
)

var usualPorts = map[transport]int{transportTCP: 16509, transportTLS: 16514, transportSSH: 22}

// Address is a parsed libvirt URI.
type Address struct {
	Transport transport
	// Host is a name or an IP address, with its port. It is empty for a local socket.
	Host string
	User string
	// Socket is the daemon's, here or behind SSH. If it is empty, the usual ones are tried.
	Socket string
}

// parseAddress reads a URI as virsh does, where qemu://HOST means TLS and qemu:/// a local socket.
func parseAddress(text string) (Address, error) {
	uri, err := url.Parse(text)
	if err != nil || uri.Path != "/system" || !isQEMU(uri) {
		return Address{}, errors.New("expected a URI such as qemu+tls://HOST/system, " +
			"qemu+ssh://USER@HOST/system or qemu:///system")
	}
	address := Address{Transport: transportOf(uri), User: uri.User.Username(), Socket: uri.Query().Get("socket")}
	if err := address.checkExtras(uri); err != nil {
		return Address{}, err
	}
	port, remote := usualPorts[address.Transport]
	switch {
	case remote:
		address.Host, err = setting.WithPort(uri.Host, port)
	case address.Transport != transportUnix:
		err = fmt.Errorf("the transport %.20q is none of tls, ssh, tcp and unix", address.Transport)
	case uri.Host != "":
		err = errors.New("a local socket has no host: write qemu+unix:///system?socket=PATH")
	}
	return address, err
}

func isQEMU(uri *url.URL) bool { return uri.Scheme == "qemu" || strings.HasPrefix(uri.Scheme, "qemu+") }

func transportOf(uri *url.URL) transport {
	named, found := strings.CutPrefix(uri.Scheme, "qemu+")
	switch {
	case found:
		return transport(named)
	case uri.Host == "":
		return transportUnix
	default:
		return transportTLS
	}
}

// checkExtras refuses the parts of a URI that would be ignored, such as no_verify.
func (a Address) checkExtras(uri *url.URL) error {
	for name := range uri.Query() {
		if name != "socket" {
			return fmt.Errorf("the parameter %.40q is not supported: keys and certificates go under ssh and tls, "+
				"and are always checked", name)
		}
	}
	_, hasPassword := uri.User.Password()
	switch {
	case hasPassword:
		return errors.New("a URI holds no password: log in with a key or a certificate")
	case a.Transport == transportSSH && a.User == "":
		return errors.New("say who logs in, as in qemu+ssh://USER@HOST/system")
	case a.Transport != transportSSH && a.User != "":
		return errors.New("only qemu+ssh has a user")
	case a.Socket != "" && (a.Transport == transportTCP || a.Transport == transportTLS || !path.IsAbs(a.Socket)):
		return errors.New("socket is an absolute path, for qemu+unix or qemu+ssh")
	}
	return nil
}

// String returns the address as a URI.
func (a Address) String() string {
	uri := url.URL{Scheme: "qemu+" + string(a.Transport), Host: a.Host, Path: "/system"}
	// Without the usual port, the settings of ssh on a source host apply.
	uri.Host = strings.TrimSuffix(uri.Host, fmt.Sprint(":", usualPorts[a.Transport]))
	if a.User != "" {
		uri.User = url.User(a.User)
	}
	if a.Socket != "" {
		uri.RawQuery = url.Values{"socket": {a.Socket}}.Encode()
	}
	return uri.String()
}

// peerURI returns the address for another host's daemon, or "" if that cannot use it.
func (a Address) peerURI() string {
	if a.Host == "" {
		return ""
	}
	return a.String()
}

// parsePeerURI allows all that libvirt does, since a daemon reads it.
func parsePeerURI(text string) (string, error) {
	uri, err := url.Parse(text)
	if err != nil || !isQEMU(uri) || uri.Path != "/system" || uri.Hostname() == "" && uri.Query().Get("socket") == "" {
		return "", errors.New("expected a URI such as qemu+tls://HOST/system")
	}
	return text, nil
}

// parseMigrationAddress returns the URI at which a host takes a guest's memory. It refuses a port, since
// migrations at the same time each need their own.
func parseMigrationAddress(text string) (uri string, err error) {
	bare := strings.Trim(text, "[]")
	if _, err := netip.ParseAddr(bare); err != nil && !hostName.MatchString(text) {
		return "", errors.New("expected a name or an IP address, with no port")
	}
	return "tcp://" + strings.TrimSuffix(net.JoinHostPort(bare, ""), ":"), nil
}
