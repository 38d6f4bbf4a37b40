package libvirt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	lv "github.com/digitalocean/go-libvirt"
)

// daemon is a connection to one host's libvirt. These are all the calls that the connector makes.
type daemon interface {
	hostReader
	guestReader
	guestWriter
	// end closes the connection, and so ends the call in progress.
	end(cause error)
	// ended returns why the connection was closed, or nil if it is open.
	ended() error
}

type hostReader interface {
	NodeGetInfo() (model [32]int8, memoryKiB uint64, cpus, mhz, nodes, sockets, cores, threads int32, err error)
	NodeGetMemoryStats(count, cell int32, flags uint32) ([]lv.NodeGetMemoryStats, int32, error)
	ConnectGetLibVersion() (uint64, error)
	ConnectGetCapabilities() (string, error)
	ConnectGetDomainCapabilities(
		emulator, arch, machine, virtType lv.OptString, flags lv.ConnectGetDomainCapabilitiesFlags,
	) (string, error)
	ConnectCompareHypervisorCPU(emulator, arch, machine, virtType lv.OptString, cpu string, flags uint32) (int32, error)
	ConnectListNetworks(most int32) ([]string, error)
	ConnectListInterfaces(most int32) ([]string, error)
	ConnectListSecrets(most int32) ([]string, error)
	ConnectListAllStoragePools(need int32, flags lv.ConnectListAllStoragePoolsFlags) ([]lv.StoragePool, uint32, error)
	StoragePoolGetXMLDesc(pool lv.StoragePool, flags lv.StorageXMLFlags) (string, error)
}

type guestReader interface {
	ConnectGetAllDomainStats(domains []lv.Domain, groups, flags uint32) ([]lv.DomainStatsRecord, error)
	ConnectListAllDomains(need int32, flags lv.ConnectListAllDomainsFlags) ([]lv.Domain, uint32, error)
	DomainGetXMLDesc(domain lv.Domain, flags lv.DomainXMLFlags) (string, error)
	DomainGetControlInfo(domain lv.Domain, flags uint32) (state, details uint32, milliseconds uint64, err error)
	DomainGetJobStats(domain lv.Domain, flags lv.DomainGetJobStatsFlags) (int32, []lv.TypedParam, error)
}

type guestWriter interface {
	DomainMigratePerform3Params(
		domain lv.Domain, peer lv.OptString, params []lv.TypedParam, cookie []byte, flags lv.DomainMigrateFlags,
	) ([]byte, error)
	DomainAbortJob(domain lv.Domain) error
	DomainSetMetadata(
		domain lv.Domain, kind int32, element, prefix, namespace lv.OptString, flags lv.DomainModificationImpact,
	) error
	DomainSetAutostart(domain lv.Domain, autostart int32) error
	DomainUndefineFlags(domain lv.Domain, flags lv.DomainUndefineFlagsValues) error
	DomainCreate(domain lv.Domain) error
}

// timeouts bound the opening of a connection, and each call on it.
type timeouts struct{ open, call time.Duration }

// opener connects to a host. The context bounds only the opening.
type opener func(ctx context.Context, host *Host, limits timeouts) (daemon, error)

type remoteDaemon struct {
	*lv.Libvirt
	*wire
}

func (s Settings) connect(ctx context.Context, host *Host, limits timeouts) (daemon, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.open, noAnswerWithin(limits.open))
	defer cancel()
	stream, err := s.dial(ctx, host.Address)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	guarded := newWire(stream, limits.call)
	d := remoteDaemon{lv.NewWithDialer(guarded), guarded}
	defer endWith(ctx, d)()
	err = d.ConnectToURI(lv.QEMUSystem)
	if refusedByDaemon(err) {
		err = loginError{err}
	}
	if err != nil {
		err = explain(d, err)
		d.end(err)
		return nil, err
	}
	return d, nil
}

// end says goodbye on a connection that is done with, or the daemon would log an error.
func (d remoteDaemon) end(cause error) {
	if errors.Is(cause, errDone) && d.ended() == nil {
		impatient := time.AfterFunc(time.Second, func() { d.wire.end(cause) })
		defer impatient.Stop()
		_ = d.ConnectClose() // it is closed either way
	}
	d.wire.end(cause)
}

// untilDone returns a context for the connections of one piece of work, and the function that closes them.
func untilDone(ctx context.Context) (_ context.Context, hangUp func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, func() { cancel(errDone) }
}

// endWith closes a connection when the context ends, unless the returned function is called first.
func endWith(ctx context.Context, d daemon) (stop func() bool) {
	return context.AfterFunc(ctx, func() { d.end(context.Cause(ctx)) })
}

var errDone = errors.New("the connection was closed")

// refusedByDaemon reports whether an error is the daemon's answer, and not a failure to reach it.
func refusedByDaemon(err error) bool {
	_, refused := errors.AsType[lv.Error](err)
	return refused || errors.Is(err, lv.ErrUnsupported)
}

// unlessRefused drops the failure of a call that a daemon need not support.
func unlessRefused(err error) error {
	if refusedByDaemon(err) {
		return nil
	}
	return err
}

// explain replaces the error of a call that was cut off with the reason for that.
func explain(d daemon, err error) error {
	if err == nil || refusedByDaemon(err) {
		return err
	}
	return cmp.Or(d.ended(), err)
}

func hasCode(err error, codes ...lv.ErrorNumber) bool {
	answer, refused := errors.AsType[lv.Error](err)
	return refused && slices.Contains(codes, lv.ErrorNumber(answer.Code))
}

// optional leaves out an empty text.
func optional(text string) lv.OptString {
	if text == "" {
		return nil
	}
	return lv.OptString{text}
}

// number returns a typed parameter of any whole type, or 0.
func number(param lv.TypedParam) int64 {
	switch value := param.Value.I.(type) {
	case int32:
		return int64(value)
	case uint32:
		return int64(value)
	case int64:
		return value
	case uint64:
		return int64(value)
	default:
		return 0
	}
}

// numberNamed returns 0 for a parameter that is not there.
func numberNamed(params []lv.TypedParam, field string) int64 {
	for _, param := range params {
		if param.Field == field {
			return number(param)
		}
	}
	return 0
}

func formatUUID(id lv.UUID) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
