// Package client finds a running loop and calls its HTTP interface.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/server/api/token"
)

// ErrDown says that the loop could not be reached, or could not use its log.
var ErrDown = errors.New("the loop does not answer")

// Target says where a loop is: on a data folder of this machine, or at a server's address.
type Target struct {
	DataDir, Server string
	// CA is a PEM file to trust for Server, instead of the system's certificates.
	CA string
	// Token, if empty, is one from the data folder.
	Token string
}

// Client calls one loop.
type Client struct {
	base, token string
	// host is as much of the address as a message may show.
	host string
	http *http.Client
}

// New finds the loop's address and a token. It calls nothing yet.
func New(target Target) (*Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	server, err := target.locate(transport)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(server)
	if err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--server must be an address such as https://mapek.example.org:8470, with no user or password")
	}
	if target.Token == "" && target.DataDir == "" {
		return nil, errors.New("--server needs a token in the variable MAPEK_TOKEN")
	}
	if target.Token == "" {
		target.Token, err = token.Strongest(target.DataDir)
		if err != nil {
			return nil, err
		}
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{strings.TrimRight(server, "/"), target.Token, address.Host, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

func (t Target) locate(transport *http.Transport) (server string, err error) {
	if t.Server != "" {
		if t.CA != "" {
			transport.TLSClientConfig, _, err = trusting(t.CA)
		}
		return withScheme(t.Server), err
	}
	address, err := AddressIn(t.DataDir)
	transport.Proxy = nil
	switch {
	case err != nil:
	case address.URL == "":
		err = fmt.Errorf("%w: the one on %s has stopped, or is still starting", ErrDown, t.DataDir)
	case address.Certificate != "":
		transport.TLSClientConfig, err = pinned(address.Certificate)
	}
	return address.URL, err
}

// withScheme completes HOST:PORT so that a token leaves this machine unencrypted only if asked to.
func withScheme(server string) string {
	switch host, _, _ := net.SplitHostPort(server); {
	case strings.Contains(server, "://"):
		return server
	case host == "localhost" || net.ParseIP(host).IsLoopback():
		return "http://" + server
	default:
		return "https://" + server
	}
}

// Get decodes the JSON at a path.
func (c *Client) Get(ctx context.Context, path string, answer any) error {
	return c.exchange(ctx, http.MethodGet, path, nil, answer)
}

// Post sends JSON, and decodes the answer.
func (c *Client) Post(ctx context.Context, path string, body, answer any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.exchange(ctx, http.MethodPost, path, text, answer)
}

// Open returns the body at a path, which the caller must close.
func (c *Client) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	response, err := c.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (c *Client) exchange(ctx context.Context, method, path string, body []byte, answer any) error {
	response, err := c.send(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return fmt.Errorf("the answer from %s is not that of a mapek loop: %w", c.host, err)
	}
	return nil
}

func (c *Client) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrDown, c.host, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close() //nolint:errcheck // only read
	return nil, c.refusal(response)
}

func (c *Client) refusal(response *http.Response) error {
	const longest = 64 << 10
	var body struct{ Error string }
	_ = json.NewDecoder(io.LimitReader(response.Body, longest)).Decode(&body) // a proxy's refusal has only its status
	lines := strings.Split(cmp.Or(body.Error, c.host+" answers "+response.Status), "\n")
	for i := range lines {
		lines[i] = humantext.Printable(lines[i])
	}
	switch why := strings.Join(lines, "\n"); {
	case response.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("the loop at %s does not know this token; MAPEK_TOKEN, if it is set, goes before those in the data folder", c.host)
	case response.StatusCode > http.StatusInternalServerError:
		return fmt.Errorf("%w at %s: %s", ErrDown, c.host, why)
	default:
		return errors.New(why)
	}
}
