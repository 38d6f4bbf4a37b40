package loop

import "errors"

// ErrPermanent, wrapped in a [Dispatcher]'s error, says that trying the action again would not help.
var ErrPermanent = errors.New("permanent failure")
