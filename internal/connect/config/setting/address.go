package setting

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/connect/config/placeholder"
	"github.com/mapek-project/mapek/knowledge"
)

var (
	// plainName matches a name that cannot be taken for any other part of an address.
	plainName          = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,252}$`)
	subjectPlaceholder = regexp.MustCompile(`\$\{\s*subject\s*\}`)
)

// SampleAddress fills a made-up host into an address with ${subject}, so that it can be checked.
// It returns false if the key is left out or has another placeholder.
func SampleAddress(template Text) (string, bool) {
	sample := subjectPlaceholder.ReplaceAllString(template.Value, "1")
	if strings.Contains(sample, "${") {
		template.Place.Report("only ${subject}, the host's name, is filled in here")
		return "", false
	}
	return sample, template.OK
}

// HostAddress fills a host's name into an address.
func HostAddress(template placeholder.Text, host string) (string, error) {
	if !plainName.MatchString(host) {
		return "", fmt.Errorf("the name %.60q cannot be part of an address", host)
	}
	return template.Fill(&knowledge.Action{Header: knowledge.Header{Subject: host}}, nil)
}

// WithPort checks a name or an IP address, and adds the usual port unless it has one.
func WithPort(address string, usual int) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
		port = strconv.Itoa(usual)
	}
	_, notIP := netip.ParseAddr(host)
	number, notNumber := strconv.ParseUint(port, 10, 16)
	if notNumber != nil || number == 0 || notIP != nil && !plainName.MatchString(host) {
		return "", fmt.Errorf("expected a name or an IP address, perhaps followed by a port such as :%d", usual)
	}
	return net.JoinHostPort(host, port), nil
}
