package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

// inputSize says how much the section "commands" generates.
type inputSize struct {
	name string
	// The loop has hosts and tasks, and its log has rounds of samples of them all.
	hosts, tasks, rounds int
	// Each of the chains of rules has a symptom, a request, a plan and a test.
	chains, events int
	// The history of Slurm has jobs on nodes.
	jobs, nodes int
	// simulated counts the tasks of a simulation, and matrix the rows that a workflow eliminates.
	simulated, matrix int
}

var (
	small = inputSize{
		name: "small", hosts: 30, tasks: 600, rounds: 3, chains: 5, events: 1000,
		jobs: 200, nodes: 16, simulated: 30, matrix: 8,
	}
	large = inputSize{
		name: "large", hosts: 5000, tasks: 100_000, rounds: 3, chains: 1000, events: 100_000,
		jobs: 10_000, nodes: 500, simulated: 500, matrix: 45,
	}
)

// eventTypes is how many types the generated rules watch.
const eventTypes = 20

// generator makes the same inputs at each run.
type generator struct {
	inputSize
	random *rand.Rand
}

func newGenerator(size inputSize) generator { return generator{size, rand.New(rand.NewPCG(1, 2))} }

func hostName(number int) string { return fmt.Sprintf("n%04d", number) }

// writeFiles writes the inputs of the commands that need no loop.
func (g generator) writeFiles(folder string) error {
	files := []struct {
		name  string
		write func(io.Writer)
	}{
		{"rules/site.yaml", func(w io.Writer) { g.rules(w, 90) }},
		{"changed.yaml", func(w io.Writer) { g.rules(w, 91) }},
		{"rules/site_test.yaml", g.ruleTests},
		{"events.jsonl", g.samples},
		{"nodes.txt", g.slurmNodes},
		{"sacct.txt", g.slurmJobs},
		{"power.csv", g.powerReadings},
	}
	for _, file := range files {
		if err := writeFile(filepath.Join(folder, file.name), file.write); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path string, write func(io.Writer)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	write(buffered)
	return errors.Join(buffered.Flush(), file.Close())
}

func (g generator) rules(w io.Writer, lowestLimit float64) {
	fmt.Fprintln(w, "version: 1\nevents:")
	for i := range eventTypes {
		fmt.Fprintf(w, "  metric%d: {value: number}\n", i)
	}
	fmt.Fprintln(w, "symptoms:")
	for i := range g.chains {
		value := []string{"data.value", `avg(data.value, "10m")`}[i%2]
		fmt.Fprintf(w, "  - {name: high%d, on: metric%d, when: '%s > %.2f', for: 1m}\n",
			i, i%eventTypes, value, lowestLimit+float64(i)/100)
	}
	fmt.Fprintln(w, "requests:")
	for i := range g.chains {
		fmt.Fprintf(w, "  - {name: tell%d, on: high%[1]d, cooldown: 30m}\n", i)
	}
	fmt.Fprintln(w, "plans:")
	for i := range g.chains {
		fmt.Fprintf(w, "  - {name: notify%d, on: tell%[1]d, steps: [{do: notify, with: {text: '${subject}'}}]}\n", i)
	}
}

func (g generator) ruleTests(w io.Writer) {
	fmt.Fprintln(w, "rules: site.yaml\ntests:")
	for i := range g.chains {
		fmt.Fprintf(w, `  - name: chain %d
    events: [{at: 0m, every: 1m, times: 3, type: metric%d, subject: h1, data: {value: 200}}]
    expect: [{at: 1m, symptom: high%[1]d, subject: h1, state: firing}, {at: 1m, request: tell%[1]d, subject: h1}]
`, i, i%eventTypes)
	}
}

var historyStart = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// samples has each type of each subject once a minute, for 50 minutes.
func (g generator) samples(w io.Writer) {
	const minutes = 50
	perMinute := g.events / minutes
	for i := range g.events {
		at := historyStart.Add(time.Duration(i) * time.Minute / time.Duration(perMinute))
		fmt.Fprintf(w, `{"time":%q,"type":"metric%d","subject":%q,"data":{"value":%.1f}}`+"\n",
			at.Format(time.RFC3339Nano), i%eventTypes, hostName(1+i%perMinute/eventTypes), 95*g.random.Float64())
	}
}

func (g generator) slurmNodes(w io.Writer) {
	for node := range g.nodes {
		fmt.Fprintf(w, "NodeName=%s CoresPerSocket=32 CPUTot=64 RealMemory=257000 Sockets=2 State=IDLE "+
			"ThreadsPerCore=1 Partitions=main\n", hostName(node))
	}
}

// slurmJobs gives each node a job every four hours, which ends before the next.
func (g generator) slurmJobs(w io.Writer) {
	const layout, gap = "2006-01-02T15:04:05", 4 * time.Hour
	fmt.Fprintln(w, "JobID|Submit|Start|End|Timelimit|AllocCPUS|NodeList|State")
	for job := range g.jobs {
		start := historyStart.Add(gap / time.Duration(g.nodes) * time.Duration(job))
		end := start.Add(time.Duration(1+g.random.IntN(230)) * time.Minute)
		fmt.Fprintf(w, "%d|%s|%[2]s|%s|04:00:00|%d|%s|COMPLETED\n",
			job+1, start.Format(layout), end.Format(layout), 8<<g.random.IntN(4), hostName(job%g.nodes))
	}
}

func (g generator) powerReadings(w io.Writer) {
	fmt.Fprintln(w, "host,load,watts")
	for i := range g.events {
		load := 100 * g.random.Float64()
		fmt.Fprintf(w, "%s,%.1f,%.1f\n", hostName(i%g.nodes), load, 100+2*load+5*g.random.Float64())
	}
}

// emptyHosts counts the hosts that have no tasks, which come first.
func (g generator) emptyHosts() int { return g.hosts / 10 }

func (g generator) hostEvents(w io.Writer) {
	for host := range g.hosts {
		fmt.Fprintf(w, `{"type":"mapek.host","subject":%q,"data":{"state":"on","labels":{"rack":"r%d"},"hardware":`+
			`{"cores":64,"core_mips":1000,"memory_mb":256000,"frequencies":[{"speed":1,"watts":[100,400]}]}}}`+"\n",
			hostName(host), host/40)
	}
}

func (g generator) taskEvents(w io.Writer) {
	for task := range g.tasks {
		host := g.emptyHosts() + task%(g.hosts-g.emptyHosts())
		fmt.Fprintf(w, `{"type":"mapek.task","subject":"t%d","data":`+
			`{"state":"running","host":%q,"mips":2000,"cores":2,"memory_mb":8000}}`+"\n", task, hostName(host))
	}
}

func (g generator) usageEvents(w io.Writer) {
	for task := range g.tasks {
		fmt.Fprintf(w, `{"type":"mapek.usage","subject":"t%d","data":{"mips":%d}}`+"\n", task, 1200+g.random.IntN(800))
	}
}

func (g generator) loadEvents(w io.Writer) {
	for host := range g.hosts {
		percent := 0
		if host >= g.emptyHosts() {
			percent = 50 + g.random.IntN(10)
		}
		fmt.Fprintf(w, `{"type":"mapek.load","subject":%q,"data":{"percent":%d}}`+"\n", hostName(host), percent)
	}
}

// alerts is a notification of Alertmanager.
func (g generator) alerts(w io.Writer) {
	fmt.Fprint(w, `{"version":"4","alerts":[`)
	for host := range g.hosts {
		if host > 0 {
			fmt.Fprint(w, ",")
		}
		fmt.Fprintf(w, `{"status":"firing","labels":{"alertname":"Hot","instance":%q},"startsAt":%q}`,
			hostName(host), historyStart.Format(time.RFC3339))
	}
	fmt.Fprint(w, "]}")
}
