//go:build bed

package nats

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"time"
)

// victim picks the machines that a fault strikes together.
type victim struct {
	name string
	pick func(*trial) []*machine
}

var (
	logLeader    = victim{"the log's leader", func(t *trial) []*machine { return []*machine{t.leaderOf(logStream)} }}
	bucketLeader = victim{"the bucket's leader", func(t *trial) []*machine {
		return []*machine{t.leaderOf(bucketStream)}
	}}
	metaLeader    = victim{"the cluster's leader", func(t *trial) []*machine { return []*machine{t.metaLeader()} }}
	holdersServer = victim{"the holder's server", func(t *trial) []*machine {
		return []*machine{t.serverOf(t.world.holder())}
	}}
	holder  = victim{"the holder", func(t *trial) []*machine { return []*machine{t.world.holder()} }}
	standby = victim{"a standby", func(t *trial) []*machine {
		return []*machine{pickOne(t.chance, without(t.loops, t.world.holder()))}
	}}
	holderAndLeader = victim{"the holder and a leader", func(t *trial) []*machine {
		return []*machine{t.world.holder(), t.leaderOf(pickOne(t.chance, []string{logStream, bucketStream}))}
	}}

	serverVictims = []victim{logLeader, bucketLeader, metaLeader, holdersServer}
	allVictims    = append([]victim{holder, standby, holderAndLeader}, serverVictims...)
)

// harm is something that befalls machines. Its strike returns the function that repairs it.
type harm struct {
	name   string
	strike func(t *trial, victims []*machine) (repair func())
}

var (
	killed = harm{"killed", func(_ *trial, victims []*machine) func() {
		each(victims, (*machine).kill)
		return func() { each(victims, (*machine).start) }
	}}
	frozen = harm{"frozen", func(t *trial, victims []*machine) func() {
		for _, victim := range victims {
			victim.signal(syscall.SIGSTOP)
			t.frozen[term{victim.name, victim.count(tookLease)}] = time.Now()
		}
		return func() { each(victims, func(m *machine) { m.signal(syscall.SIGCONT) }) }
	}}
	cutOff = harm{"cut off", func(t *trial, victims []*machine) func() {
		return block(victims, t.machines(), incoming, outgoing)
	}}
	deaf = harm{"deaf", func(t *trial, victims []*machine) func() { return block(victims, t.machines(), incoming) }}
	mute = harm{"mute", func(t *trial, victims []*machine) func() { return block(victims, t.machines(), outgoing) }}
	// A server that is split from the others keeps its clients, who see nothing wrong with their connection.
	split = harm{"split from the other servers", func(t *trial, victims []*machine) func() {
		return block(victims, t.servers, incoming, outgoing)
	}}
)

type fault struct {
	victim victim
	harm   harm
}

func (f fault) String() string { return f.victim.name + " " + f.harm.name }

// everyFault returns each harm with each victim that it can befall.
func everyFault() (faults []fault) {
	for _, victim := range allVictims {
		for _, harm := range []harm{killed, frozen, cutOff, deaf, mute} {
			faults = append(faults, fault{victim, harm})
		}
	}
	for _, victim := range serverVictims {
		faults = append(faults, fault{victim, split})
	}
	return faults
}

// block drops packets between the victims and the rest of a group. The victims still reach each
// other, and so form a minority.
func block(victims, group []*machine, directions ...string) (repair func()) {
	each(victims, func(m *machine) { m.drop(without(group, victims...), directions...) })
	return func() { each(victims, (*machine).reconnect) }
}

func (c *cluster) machines() []*machine { return slices.Concat(c.servers, c.loops) }

func each(machines []*machine, do func(*machine)) {
	for _, m := range machines {
		do(m)
	}
}

func without(machines []*machine, omitted ...*machine) []*machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m *machine) bool { return slices.Contains(omitted, m) })
}

func pickOne[T any](chance *rand.Rand, from []T) T { return from[chance.IntN(len(from))] }
