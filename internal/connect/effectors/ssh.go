package effectors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

var hostName = regexp.MustCompile(`^[A-Za-z0-9_:][A-Za-z0-9_.:-]{0,252}$`)

// remote runs a script or a program on a host for each action. It reads its files at each call.
type remote struct{ config.SSH }

func newSSH(settings config.SSH) (call, error) {
	r, secrets := remote{settings}, new(secret.Keeper)
	_, scriptErr := readScript(r.Script)
	keysErr := r.Keys.Check(secrets)
	_, envErr := endpoint.Environment(secrets, r.Env)
	return r.run, cmp.Or(scriptErr, keysErr, envErr)
}

func (r remote) run(ctx context.Context, action *knowledge.Action) error {
	var secrets secret.Keeper
	in, inputErr := inputFor(action, r.Args)
	address, addressErr := r.address(action)
	own, envErr := endpoint.Environment(&secrets, r.Env)
	script, scriptErr := readScript(r.Script)
	if err := cmp.Or(inputErr, addressErr, envErr, scriptErr); err != nil {
		return err
	}
	in.env = append(own, in.env...)
	settings, err := r.Keys.Login(r.User, address, &secrets)
	if isUnknownHost(err) {
		return connector.Permanent(err)
	}
	if err != nil {
		return err
	}
	client, err := connect(ctx, address, settings)
	if err != nil {
		return err
	}
	defer client.Close() //nolint:errcheck // the script's status is all that counts
	stdout := newCapture(action)
	err = r.execute(ctx, client, script.launcher(in), stdout.writer(), &secrets)
	stdout.reportAny(ctx, &secrets)
	return err
}

func (r remote) address(action *knowledge.Action) (string, error) {
	host, err := r.Host.Fill(action, nil)
	if err == nil && !hostName.MatchString(host) {
		err = fmt.Errorf("%.60q is not a host name", host)
	}
	if err != nil {
		return "", connector.Permanent(err)
	}
	return net.JoinHostPort(strings.ToLower(host), strconv.Itoa(r.Port)), nil
}

func isUnknownHost(err error) bool {
	_, is := errors.AsType[endpoint.UnknownHostError](err)
	return is
}

// connect logs in. Nothing has run yet, so a host that cannot be reached is safe to call again.
func connect(ctx context.Context, address string, settings *ssh.ClientConfig) (*ssh.Client, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, unansweredError{err}
	}
	// Package ssh takes no context. The delay leaves time to send the script a signal.
	context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now().Add(time.Second)) })
	connection, channels, requests, err := ssh.NewClientConn(socket, address, settings)
	if err == nil {
		return ssh.NewClient(connection, channels, requests), nil
	}
	_, mismatched := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	// A refused login has no error type.
	if mismatched || isUnknownHost(err) || strings.Contains(err.Error(), "unable to authenticate") {
		return nil, connector.Refuse("%s: %w", address, err)
	}
	return nil, unansweredError{fmt.Errorf("%s: %w", address, err)}
}

func (r remote) execute(
	ctx context.Context, client *ssh.Client, launcher string, stdout io.Writer, secrets *secret.Keeper,
) error {
	session, err := client.NewSession()
	if err != nil {
		return unansweredError{err}
	}
	var stderr endpoint.Tail
	session.Stdin = strings.NewReader(launcher)
	session.Stdout = stdout
	session.Stderr = &stderr
	if err := session.Start(remoteShell); err != nil {
		return fmt.Errorf("the host did not start the script: %w", err)
	}
	defer context.AfterFunc(ctx, func() {
		_ = session.Signal(ssh.SIGKILL) // a server may ignore it
		_ = client.Close()
	})()

	err = session.Wait()
	exit, exited := errors.AsType[*ssh.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exited && (exit.Signal() == "" || !r.MayDisconnect):
		return byExit(&endpoint.ExitError{Status: exit.ExitStatus(), Said: secrets.Excerpt(stderr.String())})
	case r.MayDisconnect:
		return nil
	default:
		return errors.New("the connection ended before the script did")
	}
}
