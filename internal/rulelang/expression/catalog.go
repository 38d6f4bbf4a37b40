package expression

import (
	"cmp"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/internal/base/suggest"
)

// Catalog is what a whole rule set has that expressions can name. Without one, any name passes.
type Catalog struct {
	// Symptoms are those that keep a state, and OneOffs the others.
	Symptoms, OneOffs []string
	// Actions are the built-in ones, and those of the plans' steps.
	Actions []string
	// AnyAction says that there may be more, since a strategy can plan any action.
	AnyAction bool
	// Partial says that a file could not be read, so a name that seems unknown may be in it.
	Partial bool
	// ReadsJobs is set once an expression reads a queue or a job.
	ReadsJobs bool
	// MonitorReads holds the symptoms that an expression of the monitor asks about with firing.
	MonitorReads map[string]bool
	// MonitorReadsLoad is set once an expression of the monitor reads host.load.
	MonitorReadsLoad bool
}

func (c *Catalog) noteMonitorReads(symptom string) {
	if c == nil || c.MonitorReads[symptom] {
		return
	}
	if c.MonitorReads == nil {
		c.MonitorReads = map[string]bool{}
	}
	c.MonitorReads[symptom] = true
}

func (c *Catalog) noteJobs() {
	if c != nil {
		c.ReadsJobs = true
	}
}

func (c *compiler) checkSymptom(node ast.Node, name string) {
	switch known := c.Catalog; {
	case known == nil || known.Partial || slices.Contains(known.Symptoms, name):
	case slices.Contains(known.OneOffs, name):
		c.mistake(node, "%q is a one-off symptom, which is over as soon as it fires", name)
	default:
		c.mistake(node, "no symptom %.60q is declared%s", name, suggest.For(name, known.Symptoms))
	}
}

func (c *compiler) checkAction(node ast.Node, name string) {
	known := c.Catalog
	if known == nil || known.Partial || known.AnyAction || slices.Contains(known.Actions, name) {
		return
	}
	hint := cmp.Or(suggest.For(name, known.Actions), ": an action goes by the do of its step")
	c.mistake(node, "no plan has the action %.60q%s", name, hint)
}
