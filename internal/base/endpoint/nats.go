package endpoint

import (
	"cmp"
	"os"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

// NATS is a server, or several with commas between them, with what it takes to be let in.
type NATS struct {
	URL      secret.Value
	Token    secret.Value
	User     string
	Password secret.Value
	// Credentials is the path of a .creds file.
	Credentials string
	TLS         TLS
}

// CheckNATS checks a list of servers. Its error does not repeat them.
func CheckNATS(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		if _, err := parseAddress(strings.TrimSpace(text), "nats", "tls"); err != nil {
			return err
		}
	}
	return nil
}

// Options reads the secrets and certificates, and connects to nothing yet.
//
// A connection made from them does not reconnect. It would otherwise hold back what was published
// meanwhile and deliver it late, and go on with a secret that has been replaced.
func (n NATS) Options(secrets *secret.Keeper) (nats.Options, error) {
	options := nats.GetDefaultOptions()
	options.Name, options.AllowReconnect = "mapek", false
	list := secrets.Read(n.URL)
	options.Token = secrets.Read(n.Token)
	options.User = n.User
	options.Password = secrets.Read(n.Password)
	if err := cmp.Or(secrets.Err(), CheckNATS(list)); err != nil {
		return options, err
	}
	for server := range strings.SplitSeq(list, ",") {
		options.Servers = append(options.Servers, strings.TrimSpace(server))
	}
	if n.Credentials != "" {
		if _, err := os.Stat(n.Credentials); err != nil {
			return options, textfile.Plainly(err)
		}
		if err := nats.UserCredentials(n.Credentials)(&options); err != nil {
			return options, err
		}
	}
	if n.TLS == (TLS{}) {
		return options, nil
	}
	var err error
	options.Secure = true
	options.TLSConfig, err = n.TLS.Config()
	return options, err
}
