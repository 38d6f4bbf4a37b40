package diff

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// notice is an action at some minute, with a text.
type notice struct {
	minute int
	text   string
}

func (n notice) decision() knowledge.Decision {
	return knowledge.Decision{
		Time: start.Add(time.Duration(n.minute) * time.Minute), Kind: knowledge.KindAction,
		Header: knowledge.Header{Name: "notify", Subject: "h1", State: knowledge.Observed},
		With:   knowledge.Data{{Name: "text", Value: knowledge.String(n.text)}},
	}
}

func noticeOf(d *Decision) notice { return notice{int(d.Time.Sub(start).Minutes()), d.Text} }

// gatherer is a reporter that lists the differences.
type gatherer []Difference

func (*gatherer) Describe(d *knowledge.Decision) (string, error) {
	return d.With.Get("text").String(), nil
}

func (g *gatherer) Print(d Difference) error {
	*g = append(*g, d)
	return nil
}

// gathering returns a comparison, and the list that it reports to.
func gathering() (*Comparison, *gatherer) {
	differences := new(gatherer)
	return NewComparison(time.Hour, differences), differences
}

func compare(t require.TestingT, before, after []notice) (differences []Difference, shared uint64) {
	c, reported := gathering()
	for side, notices := range [][]notice{before, after} {
		for _, n := range notices {
			c.add(Side(side), n.decision())
		}
	}
	require.NoError(t, c.Finish())
	return *reported, c.Shared()
}

func TestPairing(t *testing.T) {
	for name, test := range map[string]struct {
		before, after []notice
		want          string
	}{
		"order at one time":        {[]notice{{0, "a"}, {0, "b"}}, []notice{{0, "b"}, {0, "a"}}, ""},
		"twice is not once":        {[]notice{{0, "a"}}, []notice{{0, "a"}, {0, "a"}}, "added {0 a}"},
		"other arguments":          {[]notice{{0, "a"}}, []notice{{0, "b"}}, "changed {0 a} {0 b}"},
		"at the limit":             {[]notice{{60, "a"}}, []notice{{0, "b"}}, "moved {60 a} {0 b}"},
		"past the limit":           {[]notice{{0, "a"}}, []notice{{61, "a"}}, "dropped {0 a}, added {61 a}"},
		"the nearer moves":         {[]notice{{0, "a"}, {30, "a"}}, []notice{{35, "a"}}, "dropped {0 a}, moved {30 a} {35 a}"},
		"the nearer, from between": {[]notice{{0, "a"}, {30, "a"}}, []notice{{25, "a"}}, "dropped {0 a}, moved {30 a} {25 a}"},
		"like arguments first": {
			[]notice{{0, "a"}, {0, "b"}}, []notice{{5, "a"}, {5, "b"}}, "moved {0 a} {5 a}, moved {0 b} {5 b}",
		},
	} {
		var got []string
		differences, _ := compare(t, test.before, test.after)
		for _, d := range differences {
			words := []string{string(d.Change)}
			for _, decision := range []*Decision{d.Old, d.New} {
				if decision != nil {
					words = append(words, fmt.Sprint(noticeOf(decision)))
				}
			}
			got = append(got, strings.Join(words, " "))
		}
		assert.Equal(t, test.want, strings.Join(got, ", "), name)
	}
}

func TestDifferencesTurnTheOldDecisionsIntoTheNew(t *testing.T) {
	notices := rapid.SliceOf(rapid.Custom(func(t *rapid.T) notice {
		return notice{20 * rapid.IntRange(0, 20).Draw(t, "time"), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "text")}
	}))
	rapid.Check(t, func(t *rapid.T) {
		before, after := notices.Draw(t, "before"), notices.Draw(t, "after")
		differences, shared := compare(t, before, after)
		unchanged := len(before)
		for _, d := range differences {
			require.LessOrEqual(t, d.Shift.Duration().Abs(), time.Hour)
			if d.Old != nil {
				after = append(after, noticeOf(d.Old))
				unchanged--
			}
			if d.New != nil {
				before = append(before, noticeOf(d.New))
			}
		}
		require.ElementsMatch(t, before, after)
		require.EqualValues(t, unchanged, shared)
	})
}

func TestSharedDecisionsAreForgotten(t *testing.T) {
	c, _ := gathering()
	for minute := range 1000 {
		c.add(Old, notice{minute, "a"}.decision())
		c.add(New, notice{minute, "a"}.decision())
	}
	assert.Zero(t, c.waiting())
}

func TestTheSameDecisionForAnotherSeriesDiffers(t *testing.T) {
	before, after := notice{}.decision(), notice{}.decision()
	before.Series, after.Series = "disk=a", "disk=b"
	c, reported := gathering()
	c.add(Old, before)
	c.add(New, after)
	require.NoError(t, c.Finish())
	differences := *reported
	require.Len(t, differences, 2)
	assert.Equal(t, []Change{Dropped, Added}, []Change{differences[0].Change, differences[1].Change})
}

func TestALongComparisonKeepsOnlyWhatIsRecent(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	streamed, early := gathering()
	whole, late := gathering()
	for minute := range 50_000 {
		for _, side := range []Side{Old, New} {
			if chance.IntN(3) > 0 {
				continue
			}
			d := notice{minute, strconv.Itoa(chance.IntN(3))}.decision()
			record := knowledge.Record{Time: d.Time, Body: &knowledge.Action{Header: d.Header, With: d.With}}
			require.NoError(t, streamed.Hear(side)(record))
			require.Less(t, streamed.waiting(), leastToSettle)
			d, _ = record.Decision()
			whole.add(side, d)
		}
	}
	require.NoError(t, streamed.Finish())
	require.NoError(t, whole.Finish())
	assert.Greater(t, len(*late), 3*leastToSettle)
	assert.Equal(t, *late, *early)
}

func (n notice) record(subject string) knowledge.Record {
	d := n.decision()
	d.Subject = subject
	return knowledge.Record{Time: d.Time, Body: &knowledge.Action{Header: d.Header, With: d.With}}
}

func TestAFloodAtOneTimeIsNotHeldInMemory(t *testing.T) {
	const hosts = 5 * maxRecent
	c, reported := gathering()
	defer c.Close()
	text := strings.Repeat("long ", 40)
	for _, side := range []Side{Old, New} {
		for host := range hosts {
			sent := notice{0, text}
			if side == New && host%4 == 0 {
				sent.text = "other"
			}
			require.NoError(t, c.Hear(side)(sent.record(fmt.Sprint("h", host))))
			require.Less(t, len(c.recent), maxRecent)
		}
	}
	require.NoError(t, c.Finish())
	assert.EqualValues(t, hosts*3/4, c.Shared())
	require.Len(t, *reported, hosts/4)
	for i, d := range *reported {
		want := []any{Changed, fmt.Sprint("h", 4*i), text, "other"}
		require.Equal(t, want, []any{d.Change, d.Subject, d.Old.Text, d.New.Text})
	}
}

func TestAMissingTemporaryFolderIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	c, _ := gathering()
	defer c.Close()
	c.add(Old, notice{0, strings.Repeat("a", 5<<20)}.decision())
	require.ErrorContains(t, c.Finish(), "need room in the temporary folder")
}

// counter is a reporter that keeps nothing.
type counter struct{ gatherer }

func (*counter) Print(Difference) error { return nil }

// BenchmarkFlood reports the heap that is in use while all differences still wait.
func BenchmarkFlood(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("decisions=", count), func(b *testing.B) {
			for b.Loop() {
				c := NewComparison(time.Hour, &counter{})
				for i := range count {
					record := notice{60 * i / count, strconv.Itoa(i)}.record(fmt.Sprint("h", i%1001))
					require.NoError(b, c.Hear(Side(i%2))(record))
				}
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
				require.NoError(b, c.Finish())
				c.Close()
			}
		})
	}
}
