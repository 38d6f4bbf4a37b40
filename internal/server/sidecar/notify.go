package sidecar

import (
	"context"
	"errors"
	"net"
	"time"
)

// notifyWait bounds the message to systemd, whose socket may be full.
const notifyWait = 10 * time.Second

// notifyReady tells systemd, if that has started the process, that the loop answers and takes SIGHUP.
// Until then it holds back `systemctl start`, and a reload that would end the process. See sd_notify(3).
func (s *Sidecar) notifyReady(ctx context.Context) {
	socket := s.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return
	}
	err := sendDatagram(ctx, socket, "READY=1")
	if err != nil {
		s.Logger.Warn().Err(err).Msg("systemd could not be told that the loop is ready")
	}
}

func sendDatagram(ctx context.Context, socket, message string) error {
	connection, err := new(net.Dialer).DialContext(ctx, "unixgram", socket)
	if err != nil {
		return err
	}
	err = connection.SetDeadline(time.Now().Add(notifyWait))
	if err == nil {
		_, err = connection.Write([]byte(message))
	}
	return errors.Join(err, connection.Close())
}
