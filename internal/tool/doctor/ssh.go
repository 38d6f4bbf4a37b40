package doctor

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// maxLogins are tried at once. By default, sshd starts to drop connections at 10.
const maxLogins = 8

// examineSSH logs in to the effector's one host or, if that depends on the subject, to every running node.
func examineSSH(ctx context.Context, settings config.SSH, timeout time.Duration, running []string) finding {
	check := "log in as " + settings.User
	if _, varies := settings.Host.Prefix(); !varies {
		running = []string{""}
	}
	var hosts []string
	for _, subject := range running {
		if host, err := settings.Host.Fill(&knowledge.Action{Header: knowledge.Header{Subject: subject}}, nil); err == nil {
			hosts = append(hosts, strings.ToLower(host))
		}
	}
	if len(hosts) == 0 {
		return finding{Check: check, Detail: "not tried, since no host is known before an action names one", Fix: "try the key by hand, with ssh", Minor: true}
	}

	failures := connector.AskAll(hosts, maxLogins, func(host string) error {
		err := logIn(ctx, settings, net.JoinHostPort(host, strconv.Itoa(settings.Port)), timeout)
		if err != nil {
			return fmt.Errorf("%s: %w", host, err)
		}
		return nil
	})

	all := humantext.Count(len(hosts), "host")
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	if len(failures) > 0 {
		return finding{
			Check: check, Detail: fmt.Sprintf("failed on %d of %s; %v", len(failures), all, failures[0]),
			Fix: "each host needs sshd, its own key in `known_hosts`, and this key among the user's authorized_keys",
		}
	}
	return finding{Check: check, Detail: all + "; nothing was run"}
}

// logIn opens no session, since a key may be tied to a command that any session would run.
func logIn(ctx context.Context, settings config.SSH, address string, timeout time.Duration) error {
	login, err := settings.Keys.Login(settings.User, address, new(secret.Keeper))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() }) // package ssh takes no context
	_, _, _, err = ssh.NewClientConn(socket, address, login)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("no answer within %v", timeout)
	}
	return err
}
