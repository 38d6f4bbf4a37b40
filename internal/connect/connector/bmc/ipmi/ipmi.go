// Package ipmi reads and switches hosts over IPMI 2.0, and takes their watts from DCMI.
package ipmi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/types"

	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/connector/bmc"
	"github.com/mapek-project/mapek/knowledge"
)

// logoutLimit bounds the wait for a BMC to confirm the end of a session.
const logoutLimit = 2 * time.Second

// Open checks that the password is there, and calls nothing. The timeout bounds one session.
func (s Settings) Open(options connector.Options) (connector.Connector, error) {
	return bmc.New(s.Settings, options, func(address string) (bmc.Device, error) {
		endpoint, err := setting.WithPort(address, usualPort)
		return &device{
			endpoint: endpoint, user: s.User, privilege: privileges[s.Privilege],
			suites: s.CipherSuites, dial: new(net.Dialer).DialContext,
		}, err
	})
}

type session struct {
	client *client.Client
	socket net.Conn
}

func (s session) Read(ctx context.Context) (connector.Reading, error) {
	status, err := s.client.GetChassisStatus(ctx)
	switch {
	case err != nil:
		return connector.Reading{}, fmt.Errorf("reading the power state: %w", err)
	case status.PowerIsOn:
		return connector.Reading{Power: knowledge.HostOn}, nil
	default:
		return connector.Reading{Power: knowledge.HostOff}, nil
	}
}

func (s session) Watts(ctx context.Context) (knowledge.Watts, error) {
	reading, err := s.client.GetDCMIPowerReading(ctx)
	if answer, refused := errors.AsType[*types.ResponseError](err); refused && !passing(answer.CompletionCode()) {
		return 0, nil
	}
	if err != nil || !reading.PowerMeasurementActive {
		return 0, err
	}
	return knowledge.Watts(reading.CurrentPower), nil
}

// passing reports whether a BMC that answers with the code may do better in a moment.
func passing(code types.CompletionCode) bool {
	switch code {
	case types.CodeNodeBusy, types.CodeProcessTimeout, types.CodeCannotProvideResponse,
		types.CodeCannotProvideResponseFirmwareUpdate, types.CodeCannotProvideResponseBMCInitialize:
		return true
	default:
		return false
	}
}

func (s session) Check(context.Context, bmc.Command) error {
	if s.client.SessionPrivilegeLevel() < types.PrivilegeLevelOperator {
		return bmc.Fault(errors.New("the privilege user cannot switch a host"), "set privilege: operator, and give the account that level")
	}
	return nil
}

var controls = map[bmc.Command]chassis.ChassisControl{
	bmc.On: chassis.ChassisControlPowerUp, bmc.Shutdown: chassis.ChassisControlSoftShutdown, bmc.HardOff: chassis.ChassisControlPowerDown,
}

func (s session) Send(ctx context.Context, command bmc.Command) error {
	if err := s.Check(ctx, command); err != nil {
		return err
	}
	if _, err := s.client.ChassisControl(ctx, controls[command]); err != nil {
		return fmt.Errorf("asking for a %s: %w", command, err)
	}
	return nil
}

func (s session) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logoutLimit)
	defer cancel()
	_ = s.client.Close(ctx) // a BMC that missed the logout ends the session by itself
	_ = s.socket.Close()
}
