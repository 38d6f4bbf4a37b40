package knowledge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mapek-project/mapek/internal/base/loosejson"
)

// maxAmount is far above any real machine, and keeps sums of memory within an int64.
const maxAmount = 1e12

// fieldReader reads an event's fields and keeps the first mistake.
type fieldReader struct {
	data Data
	err  error
	// onlyChecks says that nobody wants the fact.
	onlyChecks bool
}

func (r *fieldReader) host(name string) HostFact {
	fact := HostFact{Name: name, Speed: r.amount("speed")}
	fact.State = oneOf(r, "state", HostOn, HostBooting, HostStopping, HostOff, HostFailed, HostRemoved)
	if fact.Speed > 1 {
		r.fail("speed", errors.New("must be a fraction of full speed, at most 1"))
	}
	fact.Labels = decoded[map[string]string](r, "labels")
	fact.Capacity = decoded[Amounts](r, "capacity")
	fact.Hardware = decoded[*Hardware](r, "hardware")
	if fact.Hardware != nil {
		r.fail("hardware", fact.Hardware.Validate())
	}
	fact.PowerOnly, _ = r.typed("power_only", TypeBool).Bool()
	fact.Calibration = decoded[*Calibration](r, "calibration")
	if fact.Calibration != nil {
		r.fail("calibration", fact.Calibration.Validate())
	}
	return fact
}

func (r *fieldReader) task(name string) TaskFact {
	r.require("state")
	fact := TaskFact{Name: name, Host: r.text("host")}
	fact.State = oneOf(r, "state", TaskWaiting, TaskStopped, TaskRunning, TaskFinished)
	if fact.State == TaskRunning || fact.State == TaskStopped {
		r.require("host")
	} else {
		fact.Host = ""
	}
	fact.Reservation = Reservation{
		MIPS:   MIPS(r.amount("mips")),
		Cores:  int(math.Ceil(r.amount("cores"))),
		Memory: Megabytes(math.Ceil(r.amount("memory_mb"))),
	}
	fact.StartWithin, fact.Runtime = r.seconds("start_within_s"), r.seconds("runtime_s")
	fact.Labels = decoded[map[string]string](r, "labels")
	fact.Uses = decoded[Amounts](r, "uses")
	fact.Migration = r.migration()
	return fact
}

func (r *fieldReader) migration() Migration {
	migration := decoded[Migration](r, "migration")
	if min(migration.Copied, migration.Remaining) < 0 || max(migration.Copied, migration.Remaining) > maxAmount {
		r.fail("migration", fmt.Errorf("its amounts must be between 0 and %v", maxAmount))
	}
	if !migration.Active {
		return Migration{}
	}
	return migration
}

func (r *fieldReader) fail(name string, err error) {
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("data.%s: %w", name, err)
	}
}

func (r *fieldReader) require(name string) {
	if value := r.data.Get(name); !value.Known() || value == String("") {
		r.fail(name, errors.New("is required"))
	}
}

func (r *fieldReader) typed(name string, want Type) Value {
	value := r.data.Get(name)
	if value.Known() && value.kind != want {
		r.fail(name, fmt.Errorf("is a %s, not a %s", value.kind, want))
		return Value{}
	}
	return value
}

func (r *fieldReader) text(name string) string { return r.typed(name, TypeString).text }

func (r *fieldReader) amount(name string) float64 {
	n := r.typed(name, TypeNumber).number
	if n < 0 || n > maxAmount {
		r.fail(name, fmt.Errorf("%v is not between 0 and %v", n, maxAmount))
	}
	return n
}

// maxSeconds is about thirty years, which a time.Duration can hold.
const maxSeconds = 1e9

func (r *fieldReader) seconds(name string) Seconds { return Seconds(min(r.amount(name), maxSeconds)) }

// decoded returns the value of a JSON field, or the zero value if there is none.
func decoded[T any](r *fieldReader, name string) (none T) {
	value := r.typed(name, TypeJSON)
	if !value.Known() {
		return none
	}
	var into T
	r.fail(name, loosejson.Decode([]byte(value.text), &into, decodeStrictly))
	return into
}

func decodeStrictly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func oneOf[S ~string](r *fieldReader, name string, allowed ...S) S {
	value := S(r.text(name))
	if value != "" && !slices.Contains(allowed, value) {
		r.fail(name, fmt.Errorf("%q is not one of %q", value, slices.Clone(allowed)))
	}
	return value
}
