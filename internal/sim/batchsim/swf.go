package batchsim

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	maxLines   = 20_000_000
	maxTitles  = 20  // lines of other text above the first job
	maxNumber  = 1e9 // cores, or seconds: about thirty years
	maxSubmit  = 4e9 // seconds, which leaves room for Unix times
	swfColumns = 18
	// DefaultLimit is the requested time of a job that gives none.
	DefaultLimit = 24 * time.Hour
)

// Log is the jobs that were submitted to a cluster.
type Log struct {
	// Jobs are in the order of their submission.
	Jobs []Job
	// Skipped counts the jobs with no submit time, or no positive cores or run time.
	Skipped int
	// Cores is the size of the logged machine: its MaxProcs, or else its MaxNodes or widest job.
	Cores int
	// Origin is when the first job was submitted.
	Origin csvtable.Origin
	// Pools, if there are any, divide the hosts and the jobs. Otherwise any job may run on any host.
	Pools []Pool
}

// Job is one line of a log. Limit is the time that was requested, and Runtime what it took.
type Job struct {
	Cores                  int
	Submit, Runtime, Limit time.Duration
}

// IsLog reports whether a file is in the Standard Workload Format, by its name or its header.
func IsLog(path string) bool {
	if strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".swf") {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // a pipe can be read only once
	}
	r := reader{name: path, limit: 1}
	return r.readFile() == nil && r.maxProcs+r.maxNodes > 0
}

// Load reads a log in the Standard Workload Format, plain or gzipped. A limit above 0 keeps only
// that many usable jobs, from the top.
func Load(path string, limit int) (*Log, error) {
	r := reader{name: path, limit: limit}
	if err := r.readFile(); err != nil {
		return nil, err
	}
	return r.finish()
}

type reader struct {
	name  string
	limit int

	header
	log            Log
	parts          parts
	widest, titles int
}

func (r *reader) readFile() error {
	file, err := os.Open(r.name)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	return r.read(file)
}

func (r *reader) read(source io.Reader) (err error) {
	source, err = textfile.Unzip(source)
	if err != nil {
		return fmt.Errorf("%s: broken gzip: %w", r.name, err)
	}
	lines, number := bufio.NewScanner(textfile.NewLineReader(source)), 1
	for ; (r.limit <= 0 || len(r.log.Jobs) < r.limit) && lines.Scan(); number++ {
		if number > maxLines {
			return fmt.Errorf("%s: longer than the limit of %d lines", r.name, maxLines)
		}
		// A read that failed is the cause of the broken line that it leaves.
		if err := cmp.Or(lines.Err(), r.line(strings.TrimSpace(lines.Text()))); err != nil {
			return fmt.Errorf("%s:%d: %w", r.name, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s:%d: %w", r.name, number, err)
	}
	return nil
}

func (r *reader) line(text string) error {
	r.header.read(text)
	if bare := strings.TrimLeft(text, `", `); bare == "" || bare[0] == ';' || bare[0] == '#' {
		return nil
	}
	fields := split(text)
	if len(r.log.Jobs)+r.log.Skipped+len(r.parts.numbers) == 0 && r.titles < maxTitles && isTitle(fields) {
		r.titles++
		return nil
	}
	if csvtable.IsSum(strings.Trim(fields[0], `" `)) {
		return nil
	}
	if len(fields) < swfColumns {
		return fmt.Errorf("a job has %d fields, and this line has %d; a comment starts with ;", swfColumns, len(fields))
	}
	return r.job(fields)
}

// split also takes the separators of a log that has been through a spreadsheet.
func split(text string) []string {
	for _, separator := range [...]string{";", ","} {
		if strings.Count(text, separator) >= swfColumns-1 {
			return strings.Split(text, separator)
		}
	}
	return strings.Fields(text)
}

func isTitle(fields []string) bool {
	_, first := number(fields[0])
	_, second := number(fields[min(1, len(fields)-1)])
	return first != nil && (second != nil || len(fields) < swfColumns)
}

func number(field string) (float64, error) {
	n, err := strconv.ParseFloat(strings.Trim(field, `" `), 64)
	if err != nil || math.IsNaN(n) {
		return 0, fmt.Errorf("%s is not a number", humantext.Quote(field))
	}
	return n, nil
}

func (r *reader) job(fields []string) (err error) {
	field := func(position int, name string, most float64) float64 {
		n, problem := number(fields[position-1])
		if n > most {
			problem = fmt.Errorf("%g is above the limit of %g", n, most)
		}
		if problem != nil && err == nil {
			err = fmt.Errorf("field %d, the %s: %w", position, name, problem)
		}
		return n
	}
	submit, runtime := field(2, "submit time", maxSubmit), field(4, "run time", maxNumber)
	cores, limit := field(5, "processors", maxNumber), field(9, "requested time", math.Inf(1))
	if cores < 0 { // not logged
		cores = field(8, "requested processors", maxNumber)
	}
	if err != nil {
		return err
	}
	job := Job{
		Cores: int(math.Ceil(max(cores, 0))), Submit: seconds(max(submit, -1)), Runtime: seconds(max(runtime, 0)),
		Limit: DefaultLimit,
	}
	if limit > 0 {
		job.Limit = seconds(min(limit, maxNumber)) // schedulers write "unlimited" as a huge number
	}
	id, _ := number(fields[0])      // only bursts need it
	status, _ := number(fields[10]) // any other text is no burst
	if isPart(status) {
		r.parts.add(id, job)
		return nil
	}
	r.parts.whole = append(r.parts.whole, id)
	r.keep(job)
	return nil
}

// keep adds a job to the log, or counts it as skipped.
func (r *reader) keep(job Job) {
	if job.Submit < 0 || job.Runtime <= 0 || job.Cores <= 0 {
		r.log.Skipped++
		return
	}
	r.log.Jobs = append(r.log.Jobs, job)
	r.widest = max(r.widest, job.Cores)
}

func seconds(n float64) time.Duration { return knowledge.Seconds(n).Duration() }

var errNoJobs = errors.New("no usable job: each needs a submit time, " +
	"and a run time and processors above 0, in fields 2, 4 and 5")

func (r *reader) finish() (*Log, error) {
	for _, job := range r.parts.unsummed() {
		r.keep(job)
	}
	if len(r.log.Jobs) == 0 {
		return nil, fmt.Errorf("%s: %w", r.name, errNoJobs)
	}
	slices.SortStableFunc(r.log.Jobs, func(a, b Job) int { return cmp.Compare(a.Submit, b.Submit) })
	if r.limit > 0 {
		r.log.Jobs = r.log.Jobs[:min(r.limit, len(r.log.Jobs))]
	}
	r.log.Origin = r.origin(r.log.Jobs[0].Submit)
	r.log.Cores = cmp.Or(r.maxProcs, max(r.maxNodes, r.widest))
	return &r.log, nil
}
