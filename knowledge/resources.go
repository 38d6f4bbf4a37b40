package knowledge

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unique"
)

// Resources are what a task needs of a host, or what a host has free.
type Resources struct {
	Memory Megabytes
	// Named are all the others, such as cpu or nvidia.com/gpu.
	Named Amounts
}

// ResourceMemory is the name by which [Resources.Lacking] reports memory.
const ResourceMemory = "memory"

// PortPrefix begins the name of a resource that is one port of a host. It has no bearing on how full that is.
const PortPrefix = "port/"

// ShareOf returns the greatest share that these take of any resource of a whole.
func (r Resources) ShareOf(whole Resources) float64 {
	share := float64(r.Memory) / float64(max(whole.Memory, 1))
	for _, amount := range r.Named {
		if all := whole.Named.Of(amount.Resource); all > 0 && !strings.HasPrefix(amount.Resource, PortPrefix) {
			share = max(share, float64(amount.Quantity)/float64(all))
		}
	}
	return share
}

// TimesIn returns how many times these needs fit in what is free, if they could be split. It is
// negative where less than nothing is free.
func (r Resources) TimesIn(free Resources) float64 {
	times := float64(free.Memory) / float64(max(r.Memory, 1))
	for _, need := range r.Named {
		times = min(times, float64(free.Named.Of(need.Resource))/float64(max(need.Quantity, 1)))
	}
	return times
}

// Booked returns the greatest share that a host's tasks hold of its memory or of any named resource.
func (v *View) Booked(host *Host) float64 {
	held := Resources{Memory: v.Occupancy(host.Name).Memory, Named: v.used[host.Name]}
	return held.ShareOf(Resources{Memory: host.Hardware.MemoryLimit(), Named: host.Capacity})
}

// Fits reports whether these needs fit in what is free.
func (r Resources) Fits(free Resources) bool {
	_, lacking := r.Lacking(free)
	return !lacking
}

// Lacking returns the first resource of which too little is free for these needs.
func (r Resources) Lacking(free Resources) (resource string, lacking bool) {
	if r.Memory > free.Memory {
		return ResourceMemory, true
	}
	for _, need := range r.Named {
		if need.Quantity > free.Named.Of(need.Resource) {
			return need.Resource, true
		}
	}
	return "", false
}

// Take subtracts a task's needs. It writes to r.Named, which must not be shared.
func (r *Resources) Take(needs Resources) {
	r.Memory -= needs.Memory
	for i, free := range r.Named {
		r.Named[i].Quantity = max(free.Quantity-needs.Named.Of(free.Resource), -maxQuantity)
	}
}

// Add adds to what is free. It writes to r.Named, which must not be shared.
func (r *Resources) Add(more Resources) {
	r.Memory += more.Memory
	for _, amount := range more.Named {
		r.Named.Set(amount.Resource, min(r.Named.Of(amount.Resource)+amount.Quantity, maxQuantity))
	}
}

// raiseTo gives each resource the greater of two amounts. It writes to r.Named, which must not be shared.
func (r *Resources) raiseTo(needs Resources) {
	r.Memory = max(r.Memory, needs.Memory)
	for _, need := range needs.Named {
		r.Named.Set(need.Resource, max(r.Named.Of(need.Resource), need.Quantity))
	}
}

// Free returns what a known host has left for more tasks. A task in transit counts at both ends.
func (v *View) Free(name string) Resources {
	host := v.Host(name)
	free := Resources{Named: slices.Clone(host.Capacity)}
	if len(free.Named) > 0 {
		for _, task := range v.TasksAt(name) {
			free.Take(task.Needs())
		}
	}
	free.Memory = host.Hardware.MemoryLimit() - v.Occupancy(name).Memory
	return free
}

// Needs returns what the task holds on its host.
func (t *Task) Needs() Resources { return Resources{Memory: t.Memory, Named: t.Uses} }

// Quantity is a number of thousandths of a resource's unit. It is whole, so that sums are exact.
type Quantity int64

const (
	// Unit is one of a resource, such as one GPU.
	Unit Quantity = 1000
	// maxQuantity is the most that a host can have. It leaves room for a petabyte in bytes.
	maxQuantity Quantity = 1e18
)

// Units returns a whole number of units as a quantity.
func Units(count int64) Quantity { return Quantity(min(count, int64(maxQuantity/Unit))) * Unit }

// String returns the quantity in units.
func (q Quantity) String() string {
	if q < 0 {
		return "-" + (-q).String()
	}
	digits := fmt.Sprintf("%d.%03d", int64(q/Unit), int64(q%Unit))
	return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
}

// quantityOf rounds a number of units to the nearest thousandth.
func quantityOf(units float64) Quantity {
	whole, fraction := math.Modf(min(units, float64(maxQuantity/Unit)))
	return Units(int64(whole)) + Quantity(math.Round(fraction*float64(Unit)))
}

// Amount is a quantity of one resource.
type Amount struct {
	Resource string
	Quantity Quantity
}

// Amounts are sorted by resource. In JSON they are an object of units: {"cpu": 250, "gpu": 0.5}.
type Amounts []Amount

// Of returns the quantity of a resource, which is 0 if it is not listed.
func (a Amounts) Of(resource string) Quantity {
	for _, amount := range a {
		if amount.Resource == resource {
			return amount.Quantity
		}
	}
	return 0
}

// Set gives a resource its quantity. It writes to the list, which must not be shared.
func (a *Amounts) Set(resource string, quantity Quantity) {
	at, listed := slices.BinarySearchFunc(*a, resource, func(amount Amount, resource string) int {
		return strings.Compare(amount.Resource, resource)
	})
	if listed {
		(*a)[at].Quantity = quantity
		return
	}
	*a = slices.Insert(*a, at, Amount{resource, quantity})
}

// MarshalJSON implements [json.Marshaler].
func (a Amounts) MarshalJSON() ([]byte, error) {
	units := make(map[string]json.Number, len(a))
	for _, amount := range a {
		units[amount.Resource] = json.Number(amount.Quantity.String())
	}
	return json.Marshal(units)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Amounts) UnmarshalJSON(text []byte) error {
	var units map[string]float64
	if err := json.Unmarshal(text, &units); err != nil || units == nil {
		return err
	}
	*a = make(Amounts, 0, len(units))
	for _, resource := range slices.Sorted(maps.Keys(units)) {
		if units[resource] < 0 {
			return fmt.Errorf("the amount of %.40q is negative", resource)
		}
		*a = append(*a, Amount{sharedName(resource), quantityOf(units[resource])})
	}
	return nil
}

// sharedName returns the one copy of a resource's name. Searches compare names by the million, and that is quick
// if they are at the same address.
func sharedName(resource string) string { return unique.Make(resource).Value() }

// amountLabels is a family of labels that state amounts.
type amountLabels struct {
	prefix string
	// unreadable is the cautious reading of a value that is no amount.
	unreadable Quantity
}

var (
	usesLabels     = amountLabels{prefix: LabelUses, unreadable: 2 * maxQuantity}
	capacityLabels = amountLabels{prefix: LabelCapacity, unreadable: 0}
)

// UsesIn returns the amounts that a task's labels state.
func UsesIn(labels map[string]string) Amounts { return usesLabels.addTo(nil, labels) }

// CapacityIn returns the amounts that a host's labels state.
func CapacityIn(labels map[string]string) Amounts { return capacityLabels.addTo(nil, labels) }

// update returns a task's or a host's amounts after a fact. The fact's own amounts and labels are
// nil where it leaves them as they are. A label wins over an amount of the same resource.
func (l amountLabels) update(known, given Amounts, knownLabels, givenLabels map[string]string) Amounts {
	switch {
	case givenLabels == nil && given == nil:
		return known
	case givenLabels == nil:
		return l.addTo(given, knownLabels)
	case given == nil:
		given = slices.DeleteFunc(slices.Clone(known), func(amount Amount) bool {
			_, labelled := knownLabels[l.prefix+amount.Resource]
			return labelled
		})
	}
	return l.addTo(given, givenLabels)
}

// addTo returns a copy of some amounts with those that labels state, or nil if there are none.
func (l amountLabels) addTo(amounts Amounts, labels map[string]string) Amounts {
	amounts = append(Amounts(nil), amounts...)
	for name, value := range labels {
		if resource, ok := strings.CutPrefix(name, l.prefix); ok {
			amounts.Set(sharedName(resource), l.parse(value))
		}
	}
	return amounts
}

func (l amountLabels) parse(text string) Quantity {
	units, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(units) || units < 0 {
		return l.unreadable
	}
	return quantityOf(units)
}
