package connector

import (
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/knowledge"
)

// Entry is what a config file has under the key of one kind of connector, as a struct with yaml tags.
type Entry interface {
	// Check reports each mistake at its place in the file, and fills in the defaults.
	Check() Settings
}

// Settings are the checked settings of one kind of connector.
type Settings interface {
	Describe() Description
	// Open checks that the secrets, files and programs are there, and calls nothing yet.
	Open(Options) (Connector, error)
}

// Description is what the rest of a config is checked against.
type Description struct {
	// Surveys says that the connector is a [Surveyor].
	Surveys bool
	// Offers lists the actions that the connector can carry out. One that has cordon is a scheduler.
	Offers []string
	// Placement says who puts tasks on hosts, whichever actions are granted. It is empty if it reports no tasks.
	Placement knowledge.Placement
	// OnlyHosts are the only hosts that a device can reach, or nil if it may reach any.
	OnlyHosts []string
	// ShutdownWait is how long its power_off waits for the shutdown, if it does.
	ShutdownWait time.Duration
}

// Options are what a config says of any connector, whatever its kind.
type Options struct {
	// Actions are those that it has the right to.
	Actions []string
	// Every is the time between two surveys or readings, and Timeout bounds one.
	Every, Timeout time.Duration
	Logger         zerolog.Logger
}
