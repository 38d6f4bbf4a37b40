package endpoint

import (
	"fmt"
	"net"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

// SSHKeys are what a login over SSH needs. They are read at each use, since keys are renewed in place.
type SSHKeys struct {
	Key, Passphrase secret.Value
	// KnownHosts is a path.
	KnownHosts string
}

// UnknownHostError says that the known hosts do not vouch for a host, so that another call is in vain.
type UnknownHostError struct{ error }

func (e UnknownHostError) Unwrap() error { return e.error }

// Check returns an error if the private key or the known hosts cannot be read.
func (k SSHKeys) Check(secrets *secret.Keeper) error {
	_, _, err := k.read(secrets)
	return err
}

// Login returns the settings for one address. It refuses a host with no known key, so an event
// cannot have the loop call just anywhere.
func (k SSHKeys) Login(user, address string, secrets *secret.Keeper) (*ssh.ClientConfig, error) {
	signer, known, err := k.read(secrets)
	if err != nil {
		return nil, err
	}
	// A host has several keys, and must be asked for one of a kind that is known.
	algorithms := known.HostKeyAlgorithms(address)
	if len(algorithms) == 0 {
		return nil, UnknownHostError{fmt.Errorf("%s has no key for %s", k.KnownHosts, knownhosts.Normalize(address))}
	}
	checkKey := func(host string, from net.Addr, key ssh.PublicKey) error {
		err := known.HostKeyCallback()(host, from, key)
		if err == nil {
			return nil
		}
		fingerprint := ssh.FingerprintSHA256(key)
		return UnknownHostError{fmt.Errorf("%s does not vouch for the host key %s: %w", k.KnownHosts, fingerprint, err)}
	}
	return &ssh.ClientConfig{
		User:              user,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyAlgorithms: algorithms,
		HostKeyCallback:   checkKey,
	}, nil
}

func (k SSHKeys) read(secrets *secret.Keeper) (ssh.Signer, *knownhosts.HostKeyDB, error) {
	known, err := knownhosts.NewDB(k.KnownHosts)
	if err != nil {
		return nil, nil, textfile.Plainly(err)
	}
	key := []byte(secrets.Read(k.Key))
	passphrase := []byte(secrets.Read(k.Passphrase))
	var signer ssh.Signer
	switch {
	case secrets.Err() != nil:
		return nil, nil, secrets.Err()
	case k.Passphrase.Given():
		signer, err = ssh.ParsePrivateKeyWithPassphrase(key, passphrase)
	default:
		signer, err = ssh.ParsePrivateKey(key)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the private key: %w", err)
	}
	return signer, known, nil
}
