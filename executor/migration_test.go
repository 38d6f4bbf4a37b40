package executor_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
)

// migrating has the hosts n1, n2 and n3, each of which may send one task and take one.
func migrating(t *testing.T, tasks ...knowledge.TaskFact) *bench {
	limits := knowledge.MigrationLimits{Outgoing: 1, Incoming: 1}
	timeouts := map[string]knowledge.Seconds{knowledge.DoMigrate: 7200}
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{Migrations: limits, Expiry: 600, Timeouts: timeouts})
	b.report(0, knowledge.HostOn, "n1", "n2", "n3")
	b.send(0, &knowledge.Facts{Tasks: tasks})
	return b
}

func guestOn(host, name string) knowledge.TaskFact {
	return knowledge.TaskFact{Name: name, State: knowledge.TaskRunning, Host: host}
}

// migrate has a strategy plan one step, named after its task.
func (b *bench) migrate(task, to string) []string {
	move := step(knowledge.ID(task), knowledge.DoMigrate, task)
	move.With = knowledge.Data{{Name: knowledge.ArgHost, Value: knowledge.String(to)}}
	p := plan(knowledge.ID("p"+task), move)
	p.Strategy = "headroom"
	return b.send(0, p)
}

func TestMigrationsTakeTurnsAtEachHostHoweverLongThatTakes(t *testing.T) {
	b := migrating(t, guestOn("n1", "x"), guestOn("n1", "y"), guestOn("n3", "z"))
	assert.Equal(t, []string{"x started"}, b.migrate("x", "n2"))
	assert.Equal(t, []string{"y waiting: n1 is at its limit of outgoing migrations (1)"}, b.migrate("y", "n3"))
	assert.Equal(t, []string{"z waiting: n2 is at its limit of incoming migrations (1)"}, b.migrate("z", "n2"))
	for second := 60; second <= 1200; second += 60 {
		assert.Empty(t, b.tick(second))
	}
	assert.Equal(t, []string{"x done", "px done", "y started", "z started"}, b.done(1210, "x"))
}

func TestAMigrationDoesNotWaitForEverBehindAPersons(t *testing.T) {
	theirs := guestOn("n1", "x")
	theirs.Migration.Active = true
	b := migrating(t, theirs, guestOn("n1", "y"))
	assert.Contains(t, b.migrate("y", "n2")[0], "y waiting")
	assert.Contains(t, b.tick(600)[0], "y dropped: it has waited for 10m")
}

func TestAMigrationThatTimesOutSaysHowFarItGot(t *testing.T) {
	guest := guestOn("n1", "x")
	b := migrating(t, guest)
	b.migrate("x", "n2")
	guest.Migration = knowledge.Migration{Active: true, To: "n2", Copied: 900, Remaining: 100}
	b.send(60, &knowledge.Facts{Tasks: []knowledge.TaskFact{guest}})
	const reason = "it had not moved within 2h, and is called off with 900 MB copied and 100 MB to go"
	assert.Equal(t, "x failed: "+reason, b.tick(7200)[0])
}

func TestAMigrationIsCheckedAgainstTheLatestMarks(t *testing.T) {
	apart := map[string]string{knowledge.LabelApart: "db"}
	for reason, news := range map[string]*knowledge.Facts{
		"someone else is migrating x": {Tasks: []knowledge.TaskFact{
			{Name: "x", State: knowledge.TaskRunning, Host: "n1", Migration: knowledge.Migration{Active: true}},
		}},
		"x is barred from n2, as it lacks avx2": {Tasks: []knowledge.TaskFact{{
			Name: "x", State: knowledge.TaskRunning, Host: "n1",
			Labels: map[string]string{knowledge.LabelBarred + "n2": "it lacks avx2"},
		}}},
		"x must be apart from y, which is on n2": {Tasks: []knowledge.TaskFact{
			{Name: "x", State: knowledge.TaskRunning, Host: "n1", Labels: apart},
			{Name: "y", State: knowledge.TaskRunning, Host: "n2", Labels: apart},
		}},
		"n2 is out, as it does not answer": {Hosts: []knowledge.HostFact{
			{Name: "n2", Labels: map[string]string{knowledge.LabelUncertain: "it does not answer"}},
		}},
	} {
		b := migrating(t, guestOn("n1", "x"))
		b.send(0, news)
		assert.Equal(t, "x dropped: "+reason, b.migrate("x", "n2")[0])
	}
}
