package monitor

import (
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Check returns why a monitor with these rules would drop an event as malformed, so that whoever
// brings it in can name its place. An event of an undeclared type is not malformed.
func Check(set *rules.Set, event knowledge.Event) error {
	if declared := program.Of(set).Events[event.Type]; declared != nil {
		return declared.Check(&event)
	}
	return nil
}
