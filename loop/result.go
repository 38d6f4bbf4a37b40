package loop

import "errors"

// ErrPermanent says, wrapped in a [Dispatcher]'s error, that trying the action again would not help.
var ErrPermanent = errors.New("permanent failure")
