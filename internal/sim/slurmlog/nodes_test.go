package slurmlog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

const scontrolLines = `NodeName=c1 Arch=x86_64 CoresPerSocket=4
   CPUAlloc=4 CPUEfctv=16 CPUTot=16 CPULoad=3.54
   Gres=(null)
   OS=Linux 6.1.0 #1 SMP
   RealMemory=64000 AllocMem=900 Sockets=2 Boards=1
   State=MIXED ThreadsPerCore=2
   Partitions=cpu,short
   CurrentWatts=180 AveWatts=150

NodeName=c2 CoresPerSocket=4
   CPUAlloc=0 CPUTot=16
   RealMemory=64000 Sockets=2
   State=IDLE ThreadsPerCore=2
   Partitions=cpu
   CurrentWatts=n/s AveWatts=n/s
   Comment=was CPUTot=8

NodeName=g1 CoresPerSocket=16
   CPUAlloc=0 CPUTot=32
   Gres=gpu:a100:4(S:0-1),shard:8
   RealMemory=256000 Sockets=2
   State=IDLE ThreadsPerCore=2
   Partitions=gpu
`

const sinfoLong = `Mon Mar 02 10:19:42 2026
NODELIST   NODES PARTITION       STATE CPUS    S:C:T MEMORY TMP_DISK WEIGHT AVAIL_FE REASON
c1             1      cpu*       mixed 16      2:4:2  64000        0      1   (null) none
c1             1     short       mixed 16      2:4:2  64000        0      1   (null) none
c2             1      cpu*    draining 16      2:4:2  64000        0      1   (null) new BIOS 2 to come
g1             1       gpu        idle 32     2:16:2 256000        0      1      big none
`

const sinfoDefault = `PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST
cpu*         up   infinite      2    mix c[1-2]
short        up    1:00:00      1    mix c1
empty        up   infinite      0    n/a
gpu          up   infinite      1   idle g1
`

const nodesJSON = `{"nodes": [
{"burstbuffer_network_address": "", "name": "c1", "cpus": 16, "real_memory": 64000, "partitions": ["cpu", "short"],
 "state": ["MIXED"], "energy": {"current_watts": {"set": true, "number": 180}}},
{"name": "c2", "cpus": 16, "real_memory": 64000, "partitions": ["cpu"], "state": "idle", "last_busy": {"number": 5}},
{"name": "g1", "cpus": 32, "real_memory": 256000, "partitions": ["gpu"], "gres": "gpu:4"}]}`

func nodes(t *testing.T, texts ...string) site.Inventory {
	t.Helper()
	paths := save(t, texts...)
	for _, path := range paths {
		require.True(t, ListsNodes(path), texts)
	}
	inventory, err := ReadNodes(paths)
	require.NoError(t, err)
	return inventory
}

// described writes each host as its name, cores, memory, GPUs and partitions.
func described(hosts []site.Host) string {
	var all []string
	for _, h := range hosts {
		all = append(all, fmt.Sprintf("%s:%d:%v:%v:%s", h.Name, h.Cores, float64(h.MemoryMB), h.Resources.Of(gpuResource),
			h.Labels[partitionsLabel]))
	}
	return strings.Join(all, " ")
}

func TestEachListOfNodesCountsANodeOnce(t *testing.T) {
	const whole = "c1:16:64000:0:cpu,short c2:16:64000:0:cpu g1:32:256000:4:gpu"
	const custom = "NODELIST|PARTITION|CPUS(A/I/O/T) |MEMORY|GRES\nc[1,2]|cpu*|4/28/0/32 |64000|(null)\n" +
		"c1|short|4/12/0/16|64000|(null)\ng1|gpu|0/32/0/32|256000|gpu:a100:2,gpu:v100:2\n"
	for text, want := range map[string]string{
		scontrolLines:          whole,
		gzipped(scontrolLines): whole,
		strings.ReplaceAll(scontrolLines, "\n  ", ""): whole,
		nodesJSON:                              whole,
		custom:                                 whole,
		strings.ReplaceAll(custom, "|", ","):   whole,
		strings.ReplaceAll(custom, "|", "   "): whole,
		sinfoLong:                              strings.Replace(whole, ":4:", ":0:", 1),
		sinfoDefault:                           "c1:0:0:0:cpu,short c2:0:0:0:cpu g1:0:0:0:gpu",
	} {
		assert.Equal(t, want, described(nodes(t, text).Hosts), text)
	}
	assert.Equal(t, whole, described(nodes(t, sinfoDefault, scontrolLines).Hosts))

	hosts := nodes(t, scontrolLines).Hosts
	assert.Equal(t, []site.Reading{{Load: 0.25, Watts: 180}}, hosts[0].Readings)
	assert.Empty(t, hosts[1].Readings)
	assert.Equal(t, 2, hosts[0].ThreadsPerCore)
	assert.Equal(t, 1, hosts[2].ThreadsPerCore, "its CPUs are whole cores")
}

func TestRealListsOfNodes(t *testing.T) {
	capture := func(name string) []string { return []string{testenv.Shared(t, "data/captures/slurm-22.05-"+name)} }
	for _, name := range []string{"scontrol-show-node.txt", "sinfo.json", "sinfo-powered-down.json"} {
		inventory, err := ReadNodes(capture(name))
		require.NoError(t, err)
		assert.Equal(t, "n1:4:1000:0:main n2:4:1000:0:main n3:4:1000:0:main n4:4:1000:0:main", described(inventory.Hosts))
		assert.Equal(t, strings.Contains(name, "powered"), strings.Contains(said(inventory.Assumptions), "already powers"))
	}
	_, err := ReadNodes(capture("sinfo-controller-down.json"))
	require.ErrorContains(t, err, "lists no node; with the controller up")
	_, err = ReadNodes(capture("sinfo-format.txt"))
	require.ErrorContains(t, err, ":1: no header")
	assert.False(t, ListsNodes(capture("squeue.json")[0]))
}

func TestABadListOfNodesIsToldWhereAndWhatToDo(t *testing.T) {
	for text, want := range map[string]string{
		"NodeName=n1 CPUTot=many":               `the node "n1": CPUTot="many"`,
		"  CPUTot=4\nNodeName=n2 CPUTot=4":      `:1: this node lacks its NodeName`,
		"NodeName=n1 Arch=x86_64":               `no CPUTot.*run: scontrol show nodes`,
		"NODELIST CPUS\nn[1-3,5 16":             `:2: .*cut short.*run: scontrol show nodes`,
		"NODELIST NODES CPUS\nn1 3 16":          `:2: the row counts 3 nodes and names 1`,
		"NODELIST CPUS\nn1 x":                   `:2: CPUS "x"`,
		"NODELIST CPUS\n":                       `lists no node`,
		`{"sinfo": [{}]}`:                       `in groups; run: scontrol show nodes`,
		"NodeName|Start|End|State\nn1|Mon|Tue|": `:2: .*SLURM_TIME_FORMAT`,
	} {
		_, err := ReadNodes(save(t, text))
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error())
	}
	for _, text := range []string{"version: 1\nhosts: []", "time,hostnames,cpus", `{"nodes": []}`} {
		assert.False(t, ListsNodes(save(t, text)[0]), text)
	}
}

func TestOutagesArePassedOn(t *testing.T) {
	at := func(hours int) time.Time { return monday.Add(time.Duration(hours) * time.Hour) }
	listed := dated(`NodeName=n1 CPUTot=4 State=IDLE+DRAIN Partitions=p Reason=bad [DIMM] [root@@02:00]
NodeName=n2 CPUTot=4 State=IDLE+POWERED_DOWN Partitions=p LastBusyTime=@03:00 CurrentWatts=9
NodeName=n3 CPUTot=4 State=DOWN* Partitions=p
NodeName=n4 CPUTot=4 State=ALLOCATED+DRAIN Partitions=p
NodeName=n5 CPUTot=4 State=FUTURE Partitions=p
NodeName=login CPUTot=4 State=IDLE`)
	inventory := nodes(t, listed)
	assert.Regexp(t, `left out: 2.*2 nodes as down or drained.*already powers nodes down \(1 are off\)`, said(inventory.Assumptions))

	const jobs = "JobID|Start|Elapsed|NCPUS|NodeList\n1|@00:00|01:00:00|8|n[3-4]"
	hosts := read(t, Options{Hosts: inventory.Hosts}, dated(jobs)).Hosts
	require.Len(t, hosts, 4)
	for i, want := range [][]site.Span{{{From: at(2)}}, {{From: at(3)}}, {{From: at(1)}}, nil} {
		assert.Equal(t, want, hosts[i].Off, hosts[i].Name)
		assert.Empty(t, hosts[i].Readings)
	}
	withoutNodeList := dated("JobID|Start|Elapsed|NCPUS\n1|@00:00|01:00:00|8")
	assert.Empty(t, read(t, Options{Hosts: inventory.Hosts}, withoutNodeList).Hosts[2].Off)

	events := dated(`Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User
c||@00:00|Unknown||Cluster Registered TRES|
c|n4|@06:00|@08:00|IDLE~|Powered down|
c|n4|@05:00|@07:00|DOWN*|a|b|root(0)
c|n2|@04:00|Unknown|IDLE~|Powered down|
`)
	for _, text := range []string{events, fixedWidth(strings.Replace(events, "a|b", "a", 1), 19)} {
		inventory = nodes(t, listed, text)
		assert.Equal(t, []site.Span{{From: at(4)}}, inventory.Hosts[1].Off)
		assert.Equal(t, []site.Span{{From: at(5), To: at(8)}}, inventory.Hosts[3].Off)
		assert.Contains(t, said(inventory.Assumptions), "its events show")
	}
	hosts = read(t, Options{Hosts: nodes(t, events).Hosts}, dated(jobs)).Hosts
	assert.Equal(t, "n3:4:0:0: n4:4:0:0:", described(hosts), "events alone do not list the cluster")
	assert.Equal(t, []site.Span{{From: at(5), To: at(8)}}, hosts[1].Off)
}

var partitioned = dated(`JobID|Partition|Start|Elapsed|AllocTRES|NodeList|ConsumedEnergy
1|cpu|@00:00|01:00:00|cpu=32,mem=1000M,node=2|c[1-2]|2.16M
2|short|@01:00|01:00:00|cpu=2,mem=32000M,node=1|c1|1M
3|gpu|@02:00|01:00:00|cpu=2,gres/gpu=2,gres/gpu:a100=2,node=1|g1|
4|gpu|@02:00|01:00:00|cpu=8,gres/gpu=1,node=1|g1|
5|gpu|@09:00|01:00:00|cpu=1,node=1|g1|
`)

func TestJobsStayInTheirPartitionsAndHoldTheCoresThatTheyStrand(t *testing.T) {
	listed := nodes(t, scontrolLines).Hosts
	h := read(t, Options{Hosts: listed}, partitioned)
	assert.Equal(t, []batchsim.Pool{
		{Name: "cpu", Hosts: []string{"c1", "c2"}, Jobs: []int{0, 1}},
		{Name: "gpu", Hosts: []string{"g1"}, Jobs: []int{2, 3, 4}},
	}, h.Log.Pools)
	assert.Contains(t, shown(h), "120:16x60 120:8x60 540:1x60")
	assert.Contains(t, shown(h), "0:32x60 60:8x60")
	assert.Contains(t, h.Hosts[1].Readings, site.Reading{Load: 1, Watts: 300})

	h = read(t, Options{Hosts: listed, Cluster: &cluster.Spec{}}, partitioned)
	assert.Empty(t, h.Log.Pools)
	assert.Equal(t, "0:32x60 60:2x60 120:2x60 120:8x60 540:1x60", shown(h))
}

func TestHostsAreWorkedOutFromJobs(t *testing.T) {
	const want = "c1:16:0:0:cpu,short c2:16:0:0:cpu g1:10:0:3:gpu"
	h := read(t, Options{WorkOutHosts: true}, partitioned)
	assert.Equal(t, want, described(h.Hosts))
	assert.Contains(t, said(h.Assumptions), "the 3 nodes that ran a job")
	assert.Equal(t, want, described(read(t, Options{Hosts: nodes(t, sinfoDefault).Hosts}, partitioned).Hosts))
	assert.Empty(t, read(t, Options{}, partitioned).Hosts)

	const counted = "JobID|Start|Elapsed|NCPUS|NNodes\n1|@00:00|01:00:00|16|2\n2|@00:00|01:00:00|2|1\n"
	h = read(t, Options{WorkOutHosts: true}, dated(counted))
	assert.Equal(t, "node1:8:0:0: node2:8:0:0: node3:8:0:0:", described(h.Hosts))
	assert.Contains(t, said(h.Assumptions), "the peak of 18 CPUs")

	h = read(t, Options{Hosts: []site.Host{{Name: "n1", Cores: 16}}}, dated(counted))
	assert.Contains(t, h.Warnings[0], "jobs held 18 CPUs at once, but the nodes have 16")
}

func FuzzNodes(f *testing.F) {
	for _, seed := range []string{scontrolLines, sinfoLong, sinfoDefault, nodesJSON, dated("NodeName|Start|End|Reason\nc1|@01:00||a")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files, reader := newNodeFiles(), nodeReaderFor(text)
		if reader == nil || reader(files, "nodes", strings.NewReader(text)) != nil {
			return
		}
		d := newDump()
		require.NoError(t, d.read("dump", strings.NewReader(partitioned)))
		h, err := d.history(Options{Hosts: files.inventory().Hosts})
		require.NoError(t, err)
		names := map[string]bool{}
		for _, host := range h.Hosts {
			require.True(t, host.Cores > 0 && !names[host.Name], "%+v", host)
			names[host.Name] = true
		}
	})
}
