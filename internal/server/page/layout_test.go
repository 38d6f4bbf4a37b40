package page_test

import (
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
)

// inSight reports whether the top of an element is in the window, with nothing over it.
func (b *tab) inSight(selector string) bool {
	b.tb.Helper()
	return eval[bool](b, `{
		const element = document.querySelector(%q);
		const box = element.getBoundingClientRect();
		element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + 2));
	}`, selector)
}

func TestWhatIsOpenedComesIntoSight(t *testing.T) {
	needsBrowser(t)
	r := startIdle(t)
	b := openTab(t, r.origin, "#token="+readToken)
	const n2 = ".host[data-key=n2]"
	open := func(width, height int64) {
		b.resize(width, height)
		b.click(n2)
		b.sees("#panel", "Why it is on")
		assert.True(t, b.inSight("#panel-title"), "the title, at a width of %d", width)
	}
	shut := func() {
		b.press(kb.Escape)
		b.await(`document.querySelector("#panel").hidden`)
	}

	open(360, 400)
	assert.LessOrEqual(t, eval[int](b, "document.documentElement.scrollWidth"), 360, "with the badge of a read-only token")
	shut()
	open(1000, 500)
	assert.True(t, b.inSight("#panel"), "the header has two rows at this width")
	shut()
	open(1300, 1000)
	assert.True(t, b.inSight(n2), "the panel has made the view longer")
	shut()

	b.resize(1300, 400)
	eval[bool](b, `scrollTo(0, 9999), document.querySelector(".tabs a:last-child").click(), true`)
	b.sees("main", "Counted over")
	assert.Zero(t, eval[float64](b, "scrollY"), "another view starts at its top")
}

func TestTabReturnsToTheHostThatItLeft(t *testing.T) {
	needsBrowser(t)
	r := startIdle(t)
	b := openTab(t, r.origin, "#token="+readToken)
	b.click("[name=name]")
	b.press(kb.Tab, kb.End)
	left := eval[string](b, `document.activeElement.dataset.key`)
	b.click("[name=name]")
	r.send(knowledge.LoadFact{Host: "n1", Percent: 7}.Event(time.Time{}))
	b.sees(".host", "n1 7 %")
	b.press(kb.Tab)
	assert.Equal(t, left, eval[string](b, `document.activeElement.dataset.key`))
}

// ordinaryNames are 30 as racks, clouds and managed clusters have them.
func ordinaryNames() []string {
	return slices.Concat(
		numbered("worker-%02d", 10),
		numbered("ip-10-0-1-2%d", 4),
		numbered("ip-10-0-12-1%d.eu-west-1.compute.internal", 4),
		numbered("gke-shop-prod-default-pool-5f3a9c1e-x7k%d", 4),
		numbered("aks-general-31415926-vmss00000%d", 3),
		numbered("aks-batch-27182818-vmss00000%d", 3),
		[]string{"db.ams.example.org", "db.fra.example.org"},
	)
}

// Each of these lists the elements that are at fault.
const (
	cutNames     = `[...document.querySelectorAll("[role=option] span")].filter((e) => e.scrollWidth > e.clientWidth)`
	smallTargets = `[...document.querySelectorAll("button, select, input:not([type=radio]), .option, nav a, .close")]
		.filter((e) => e.checkVisibility() && Math.min(e.offsetWidth, e.offsetHeight) < 44)`
)

func (b *tab) noneAre(elements string) {
	b.tb.Helper()
	assert.Empty(b.tb, eval[[]string](b, "%s.map((e) => e.outerHTML)", elements))
}

func TestOrdinaryNamesOnADesktopAndAPhone(t *testing.T) {
	needsBrowser(t)
	r := startUnmanaged(t, knowledge.ModeObserve, ordinaryNames()...)
	b := openTab(t, r.origin, "#token="+operateToken)
	b.sees(".host", "worker-01")
	shown := eval[[]string](b, `[...document.querySelectorAll("[role=option] span")].map((e) => e.innerText)`)
	assert.Subset(t, shown, []string{"ip-10-0-1-21", "ip-10-0-12-11", "…5f3a9c1e-x7k1", "db.ams.example.org"})
	slices.Sort(shown)
	assert.Len(t, slices.Compact(shown), 30, "no two read alike")
	b.noneAre(cutNames)

	b.resize(360, 740)
	b.search("aks-batch* *1", "aks-batch-27182818-vmss000001")
	b.noneAre(cutNames)
	b.noneAre(smallTargets)
	b.click("[role=option]")
	b.click("#panel [data-order=hold]")
	b.sees("dialog", "The loop only observes, so this order will change nothing")
	b.noneAre(smallTargets)
	assert.LessOrEqual(t, eval[int](b, "document.documentElement.scrollWidth"), 360)
	b.press(kb.Enter)
	b.sees("#receipts", "changes nothing")
}
