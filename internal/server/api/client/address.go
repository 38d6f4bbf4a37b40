package client

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

// ErrNeverStarted says that no loop has left its address in a data folder.
var ErrNeverStarted = errors.New("no loop has started")

// Address is what a loop leaves in its data folder, so that commands need no other flag.
type Address struct {
	// URL is empty once the loop has stopped in good order.
	URL string `json:"url,omitempty"`
	// Certificate and Config are absolute paths, if the loop was given those files.
	Certificate string `json:"certificate,omitempty"`
	Config      string `json:"config,omitempty"`
}

func addressFile(dataDir string) string { return filepath.Join(dataDir, "server.json") }

// Leave writes the address to a data folder.
func (a Address) Leave(dataDir string) error { return statefile.Write(addressFile(dataDir), a) }

// AddressIn reads what the last loop on a data folder left there.
func AddressIn(dataDir string) (address Address, err error) {
	err = statefile.Read(addressFile(dataDir), &address)
	if errors.Is(err, fs.ErrNotExist) {
		return address, fmt.Errorf("%w on %s yet: it may still be starting, so try again, "+
			"or give the folder that `mapek run` has as --data", ErrNeverStarted, dataDir)
	}
	return address, textfile.Plainly(err)
}

// trusting returns TLS settings that accept only the certificates of a PEM file, and what they have signed.
func trusting(path string) (*tls.Config, []byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, textfile.Plainly(err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(text) {
		return nil, nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return config, text, nil
}

// pinned accepts the server's own certificate under a name that it bears, which need not be the
// loopback address by which it is reached.
func pinned(path string) (*tls.Config, error) {
	config, text, err := trusting(path)
	if err != nil {
		return nil, err
	}
	block, rest := pem.Decode(text)
	for block.Type != "CERTIFICATE" { // there is one, but a key may come first
		block, rest = pem.Decode(rest)
	}
	switch own, err := x509.ParseCertificate(block.Bytes); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case len(own.DNSNames) > 0:
		config.ServerName = strings.Replace(own.DNSNames[0], "*", "any", 1)
	case len(own.IPAddresses) > 0:
		config.ServerName = own.IPAddresses[0].String()
	}
	return config, nil
}
