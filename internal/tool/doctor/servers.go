package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/connect/connector"
)

const unreachable = "see that the server runs, and that `url` has its host and port"

// examineWebhook shows only the host of the address, whose other parts may be secret.
func examineWebhook(ctx context.Context, webhook endpoint.HTTP, timeout time.Duration) finding {
	address, addressErr := endpoint.ParseHTTP(new(secret.Keeper).Read(webhook.URL))
	trust, trustErr := webhook.TLS.Config()
	if err := cmp.Or(addressErr, trustErr); err != nil {
		return unprepared(err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: address}); proxy != nil {
		err := tryConnecting(ctx, proxy, nil)
		return connector.Outcome("connect to its proxy", proxy.Host, err, "correct HTTPS_PROXY, HTTP_PROXY or NO_PROXY")
	}
	err := tryConnecting(ctx, address, trust)
	fix := unreachable
	if _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); distrusted {
		fix = "name the certificate's authority in `tls.ca`, and use a host name that the certificate has"
	}
	return connector.Outcome("connect", address.Host+"; nothing was sent, so its path and login are untested", err, fix)
}

// tryConnecting opens a connection, with its handshake if it has one, and closes it again.
func tryConnecting(ctx context.Context, address *url.URL, trust *tls.Config) error {
	dial, port := new(net.Dialer).DialContext, "80"
	if address.Scheme == "https" {
		dial, port = (&tls.Dialer{Config: trust}).DialContext, "443"
	}
	connection, err := dial(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port)))
	if err == nil {
		_ = connection.Close() // it has shown all that it can
	}
	return err
}

func examineNATS(server endpoint.NATS, timeout time.Duration) finding {
	var secrets secret.Keeper
	options, err := server.Options(&secrets)
	if err != nil {
		return unprepared(err)
	}
	options.Timeout = timeout
	connection, err := options.Connect()
	if err != nil {
		return finding{Check: "log in to NATS", Detail: secrets.Excerpt(err.Error()), Fix: unreachable + ", and check the credentials"}
	}
	defer connection.Close()
	return finding{Check: "log in to NATS", Detail: connection.ConnectedAddr() + "; the right to the subject is untested"}
}
