package monitor

import (
	"fmt"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Check returns why a monitor with these rules would drop an event as malformed, so that whoever
// brings it in can name its place. An event of an undeclared type is not malformed.
func Check(set *rules.Set, event knowledge.Event) error {
	if declared := program.Of(set).Events[event.Type]; declared != nil {
		event.Data = declared.Flatten(event.Data)
		return check(declared, &event)
	}
	return nil
}

func check(declared *program.Event, event *knowledge.Event) error {
	for i := range declared.Fields {
		field := &declared.Fields[i]
		value := event.Data.Get(field.Name)
		usableKey := field.Key && value.Type() != knowledge.TypeJSON
		if value.Known() && value.Type() != field.Type && !usableKey {
			return fmt.Errorf("data.%s is declared as a %v, but %.40q is a %v",
				field.Name, field.TypeName(), value.String(), value.Type())
		}
	}
	if !declared.DescribesCluster {
		return nil
	}
	return knowledge.CheckFact(event)
}
