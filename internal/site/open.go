package site

import (
	"errors"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/config"
	"github.com/mapek-project/mapek/internal/connector"
)

// open checks that a connector's secrets, files and programs are there, and calls nothing yet.
func open(c config.Connector, logger zerolog.Logger) (connector.Connector, error) {
	switch kind := c.Kind.(type) {
	default:
		_, _ = kind, logger
		return nil, errors.New("it is of no known kind")
	}
}
