// Package events reads events from files and HTTP requests, and writes recordings.
// The formats are described in docs/reference/events.md.
package events

import (
	"errors"
	"fmt"
)

// Limits on one event.
const (
	MaxEventSize = 1 << 20
	// MaxNameSize bounds type, subject, id, source and the name of a field.
	MaxNameSize = 1024
	MaxFields   = 1000
	MaxDepth    = 32
)

// ValueField is the field that holds data which is not an object.
const ValueField = "value"

var (
	errTooLarge = fmt.Errorf("the event is larger than the limit of %d bytes", MaxEventSize)
	errNotUTF8  = errors.New("the text is not UTF-8")
	errTwice    = errors.New("is given twice")
	errNoTime   = errors.New(`"time" is missing`)
)
