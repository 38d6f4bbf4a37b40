package bus

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/statefile"
)

// ErrLocked says that another loop has the data folder open.
var ErrLocked = errors.New("in use by another mapek")

// embedded is a nats-server inside this process.
type embedded struct {
	folder    string
	temporary bool
	lock      *flock.Flock
	server    *server.Server
	// gate is nil unless the server listens.
	gate *gate
}

func embed(options Options, logger zerolog.Logger) (*embedded, error) {
	e := &embedded{folder: options.Folder, temporary: options.Folder == ""}
	err := e.claimFolder()
	if err == nil && !e.temporary {
		// The server cuts a block off at its first bad record, so it must not see a damaged one.
		err = auditFolder(options)
	}
	if err == nil {
		err = e.start(options, logger)
	}
	if err != nil {
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

// claimFolder takes a lock because nats-server does not: two would share a store and corrupt it.
func (e *embedded) claimFolder() (err error) {
	if e.temporary {
		e.folder, err = os.MkdirTemp("", "mapek-")
		return err
	}
	if err := statefile.CheckOwner(e.folder); err != nil {
		return err
	}
	if err := os.MkdirAll(e.folder, 0o700); err != nil {
		return fmt.Errorf("data folder: %w", err)
	}
	e.lock = flock.New(lockPath(e.folder))
	switch locked, err := e.lock.TryLock(); {
	case err != nil:
		return fmt.Errorf("data folder: %w", err)
	case !locked:
		return fmt.Errorf("data folder %s is %w", e.folder, ErrLocked)
	default:
		return nil
	}
}

func lockPath(folder string) string { return filepath.Join(folder, "lock") }

// InUse reports whether a process has the log in a folder open. It writes nothing, so anyone who can read
// the folder may ask.
func InUse(folder string) bool {
	lock := flock.New(lockPath(folder), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close() // that also unlocks it
	return err == nil && !free
}

func (e *embedded) start(options Options, logger zerolog.Logger) (err error) {
	settings := &server.Options{
		ServerName: "mapek",
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   e.folder,
		SyncAlways: !e.temporary && !options.unsynced,
		// By default the limit is a share of what was free at the start, however that changes.
		JetStreamMaxStore: 1 << 60,
	}
	if options.Listener.Address != "" {
		e.gate = newGate(options)
		if err := e.gate.configure(settings, options.Listener); err != nil {
			return fmt.Errorf("configure NATS: %w", err)
		}
	}
	e.server, err = server.NewServer(settings)
	if err != nil {
		return fmt.Errorf("configure NATS: %w", err)
	}
	output := &serverLogger{logger, make(chan error, 1)}
	e.server.SetLogger(output, false, false)
	// Either returns once the store is recovered.
	if e.gate == nil {
		e.server.Start()
	} else {
		err = e.gate.start(e.server)
	}
	select {
	case err := <-output.fatal:
		return fmt.Errorf("start NATS in %s: %w", e.folder, err)
	default:
		return err
	}
}

// connect opens a connection from inside the process. Unless an option gives another token, it reaches the log.
func (e *embedded) connect(more ...nats.Option) (*connection, error) {
	options := []nats.Option{nats.InProcessServer(e.server), nats.Timeout(diskTimeout)}
	if e.gate != nil {
		options = append(options, nats.Token(e.gate.logToken))
	}
	conn, err := nats.Connect("", append(options, more...)...)
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn}, nil
}

// close undoes as much as was done.
func (e *embedded) close() error {
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
	if e.temporary {
		return os.RemoveAll(e.folder)
	}
	if e.lock != nil {
		return e.lock.Unlock()
	}
	return nil
}

// serverLogger passes nats-server's log to zerolog. Its notices are mostly a banner, so they
// count as debugging, and a fatal error is kept for the caller instead of ending the process.
type serverLogger struct {
	logger zerolog.Logger
	fatal  chan error
}

func (l *serverLogger) Tracef(format string, args ...any)  { l.logger.Trace().Msgf(format, args...) }
func (l *serverLogger) Debugf(format string, args ...any)  { l.logger.Debug().Msgf(format, args...) }
func (l *serverLogger) Noticef(format string, args ...any) { l.logger.Debug().Msgf(format, args...) }
func (l *serverLogger) Warnf(format string, args ...any)   { l.logger.Warn().Msgf(format, args...) }
func (l *serverLogger) Errorf(format string, args ...any)  { l.logger.Error().Msgf(format, args...) }

func (l *serverLogger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
