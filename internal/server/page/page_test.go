package page_test

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

const markup = `<img src=x onerror=alert(1)>"&#<b>`

func needsBrowser(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a browser")
	}
	t.Parallel()
}

// startIdle has four idle hosts, one named with markup. Plans to switch off all but the first await approval.
func startIdle(t *testing.T) *rig {
	t.Helper()
	r := startRig(t, knowledge.ModeApprove, rules.Energy(), nil)
	protect := knowledge.HostFact{Name: "n1", Labels: map[string]string{"rack": "a", knowledge.LabelProtected: "true"}}.Event(time.Time{})
	tariff := knowledge.Tariff{{From: time.Unix(0, 0), Price: 0.25, Carbon: 300}}.Event(time.Time{})
	r.send(slices.Concat(host("n1", "a", 1, 0), []knowledge.Event{protect, tariff}, host("n2", "a", 1, 0), host("n3", "a", 1, 0), host(markup, markup, 1, 0))...)
	require.Eventually(t, func() bool { return len(r.console.Status().Awaiting) == 3 }, patience, 10*time.Millisecond)
	return r
}

// order clicks a button, and confirms with a reason.
func (b *tab) order(button, question, reason string) {
	b.tb.Helper()
	b.click(button)
	b.sees("dialog", question)
	b.press(reason, kb.Enter)
	b.await(`!document.querySelector("dialog").open`)
}

func TestTokensAndALostConnection(t *testing.T) {
	needsBrowser(t)
	r := startIdle(t)
	b := openTab(t, r.origin, "#view=rules")
	b.sees("form", "Sign in")
	b.picture("sign-in")
	b.press("wrong", kb.Enter)
	b.sees("#problem", "does not know that token")
	b.press("send", kb.Enter)
	b.sees("#problem", "may not read")

	b.press(readToken, kb.Enter)
	b.sees("header", "read-only token", "Mode: approve")
	b.sees(".rules tr", "sleep energy.yaml", "never")
	b.sees(".rules tr:has([href*='rule=host_awake']) td b", "4")
	b.picture("rules")
	assert.Equal(t, []bool{true}, eval[[]bool](b, `[...new Set([...document.querySelectorAll("[data-order]")].map((e) => e.disabled))]`))
	assert.Empty(t, eval[string](b, `document.cookie + Object.keys(localStorage)`))
	run(b, chromedp.Reload())
	b.sees("header", "read-only token")

	r.hangUp()
	b.sees("#problem", "No connection: the loop does not answer. What is shown is from")
	b.picture("lost")
	r.listen(strings.TrimPrefix(r.origin, "http://"))
	b.await(`!document.querySelector("#problem").checkVisibility()`)

	b.click("#sign-out")
	b.sees("form", "Sign in")
	assert.Empty(t, eval[string](b, `Object.keys(sessionStorage) + document.querySelector("main").textContent`))
}

func TestOrdersExplanationsAndMarkup(t *testing.T) {
	needsBrowser(t)
	r := startIdle(t)
	b := openTab(t, r.origin, "#token="+operateToken)
	noMarkup := func() {
		t.Helper()
		assert.Equal(t, 1, eval[int](b, `document.images.length`), "only the icon")
	}
	b.sees(".awaiting", "sleep "+markup, "switch off n2")
	b.sees(".rack", markup+" 1 of 1 on")
	b.sees(".tiles section", "Power now measured 440 W")
	assert.NotContains(t, eval[string](b, "location.href"), operateToken)
	b.picture("awaiting")

	b.click(".rack:last-child .host")
	b.sees("#panel", markup, "Why it is on", "A plan to switch it off awaits approval")
	b.click("#inquire")
	b.sees("#panel .chain", "switch_off_idle")
	noMarkup()
	b.picture("host")
	b.click("#panel .timeline a")
	b.sees("#panel", "sleep "+markup, "symptom host_awake", "request switch_off_idle", "chosen", "do nothing")
	b.sees("#panel", "CPU work held up", "predicted −0.100 kWh")
	b.click("#inquire")
	b.sees("#panel .chain", `when data.state == "on"`)
	b.order("#panel [data-order=approve]", "Approve sleep of "+markup, markup)
	b.sees("#panel", "Who: approved: "+markup, "power_off "+markup+" done")
	b.sees(".host[data-state=asleep]", "asleep")
	b.sees(".tiles section", "Energy saved modelled", "Money saved modelled", "CO₂ saved modelled")
	b.sees(".tiles section", "kWh Meters confirm none of it, since ")
	noMarkup()
	b.picture("approved")

	eval[bool](b, "history.back(), true")
	b.sees("#panel", "Why it is asleep", "The loop switched it off because it had no work", "approved: "+markup)
	why := eval[string](b, `document.querySelector(".reasons").innerText`)
	assert.Regexp(t, `Decision of \w{3} \d+, [\d:]{8}`, why, "a time as the page writes it")
	b.press(kb.Escape)
	b.await(`document.querySelector("#panel").hidden`)

	// Someone else answers a plan while its dialog is open.
	b.click(`[aria-label="Approve sleep of n3"]`)
	plan := eval[string](b, `document.querySelector('[aria-label="Approve sleep of n3"]').dataset.plan`)
	order := knowledge.Command{Order: knowledge.OrderReject, Plan: knowledge.ID(plan), By: "\u202eops"}
	_, err := r.console.Order(t.Context(), console.OrderRequest{Command: order})
	require.NoError(t, err)
	b.press(kb.Enter)
	b.sees("#refusal", "Refused", "rejected by \ufffdops")
	b.press(kb.Escape)
	b.sees(".timeline li", "rejected by \ufffdops")

	b.order(`[aria-label="Reject sleep of n2"]`, "power_off n2", "")
	b.sees(".timeline li", "switch off n2 rejected")
	b.order("[data-order=pause]", "Pause the loop?", "storm")
	b.sees("main .notice", "Paused: storm.")
	b.order("[data-order=resume]", "Resume the loop?", "")
	b.sees("header", "Mode: approve")

	b.click("[data-order=wake_all]")
	b.sees("dialog", "1 host to sleep")
	b.picture("confirm")
	b.click("#cancel")
	assert.Nil(t, r.console.Status().Paused)
	b.order("[data-order=wake_all]", "Wake all hosts?", "")
	b.sees("main", "Shrinking paused with wake all", "4 on")

	// A shared link opens the same filter, and the declined are not among the plans.
	run(b, chromedp.Navigate("about:blank"))
	run(b, chromedp.Navigate(r.origin+"/#view=decisions&show=all&find="+url.QueryEscape("<IMG power_on")))
	b.sees(".timeline", "power_on "+markup)
	assert.Equal(t, 1, eval[int](b, `document.querySelectorAll(".timeline li").length`))
	noMarkup()
	eval[string](b, `location.hash = "view=decisions&decision=nonesuch"`)
	b.sees("#panel .error", "nonesuch")
	b.sees(".timeline", "rejected")
	assert.NotContains(t, eval[string](b, `document.querySelector(".timeline").innerText`), "declined")
	b.click(`.choice a[href*=declined]`)
	b.sees(".timeline li", "sleep n1")
}

func TestTheLinkToASleepWorksWhenTheLogHasLostIt(t *testing.T) {
	needsBrowser(t)
	folder := t.TempDir()
	earlier := startRigIn(t, folder, knowledge.ModeAct, rules.Energy(), nil)
	earlier.send(host("n1", "a", 1, 0)...)
	asleep := func() bool { return earlier.console.Status().Hosts[knowledge.HostOff] == 1 }
	require.Eventually(t, asleep, patience, 10*time.Millisecond)
	earlier.send()
	require.NoError(t, earlier.console.KeepSavings())

	r := startRigIn(t, folder, knowledge.ModeAct, rules.Energy(), nil)
	require.NoError(t, r.live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderRecall, Host: "n1"}))
	r.send(knowledge.HostFact{Name: "n1", State: knowledge.HostOff}.Event(time.Time{}))
	b := openTab(t, r.origin, "#host=n1&token="+readToken)
	b.sees(".reasons", "because it had no work, and the rule sleep expected its plan to save 0.100 kWh in 1h.")
	b.click(".reasons a")
	b.sees("#panel", "sleep n1", "switch off n1 chosen", "the log no longer keeps")
}

func TestAnObservingLoopShowsWhatItWouldSave(t *testing.T) {
	needsBrowser(t)
	var minutes atomic.Int64
	r := startRig(t, knowledge.ModeObserve, rules.Energy(), func() time.Time {
		return time.Date(2027, time.March, 3, 12, int(minutes.Load()), 0, 0, time.UTC)
	})
	r.send(knowledge.Tariff{{From: time.Unix(0, 0), Price: 0.5}}.Event(time.Time{}))
	for ; minutes.Load() <= 120; minutes.Add(5) {
		r.send(slices.Concat(host("n1", "a", 1, 0), host("n2", "a", 1, 0))...)
		require.NoError(t, r.live.Tick(t.Context()))
	}
	ctx, stop := context.WithCancel(t.Context())
	var estimating sync.WaitGroup
	estimating.Go(func() { r.console.Estimate(ctx) })
	defer estimating.Wait()
	defer stop()

	b := openTab(t, r.origin, "#token="+readToken)
	b.sees(".tiles section", "Energy it would save modelled 0.", "Money it would save modelled 0.", "CO₂ it would save – No tariff gives the carbon")
	b.sees("main", "What acting would have saved from Mar 3, 12:01:00 to Mar 3, 14:00:00, without safety limits, against the same simulation with nothing acting")
	b.sees(".timeline li", "observed")
	b.sees("#chart + .legend", "Drawn, mean 220 W measured")
	b.picture("observe")
	b.click(".timeline a")
	b.sees("#panel", "observed plan")
}

func TestANarrowListDatesWhatIsNotOfToday(t *testing.T) {
	needsBrowser(t)
	var days atomic.Int64
	r := startRig(t, knowledge.ModeObserve, rules.Energy(), func() time.Time {
		return time.Date(2027, time.March, 3+int(days.Load()), 12, 0, 0, 0, time.UTC)
	})
	r.send(slices.Concat(host("n1", "a", 1, 0), host("n2", "a", 1, 0))...)
	require.NoError(t, r.live.Tick(t.Context()))
	b := openTab(t, r.origin, "#view=decisions&show=symptoms&token="+readToken)
	b.resize(360, 700)
	b.await(`document.querySelector(".timeline time")?.innerText === "12:00:00"`)
	days.Add(1)
	b.sees(".timeline time", "Mar 3 12:00:00")
}

func TestFiveThousandHostsByKeyboard(t *testing.T) {
	needsBrowser(t)
	r := startLarge(t)
	b := openTab(t, r.origin, "#token="+readToken)
	b.await(`document.querySelectorAll("[role=option]").length === 5000`)
	b.sees("main", "Energy it would save", "There is no estimate")
	b.sees("header", "a dry run")
	focused := func() string { return eval[string](b, `document.activeElement.title`) }

	for stops := 0; focused() == ""; stops++ {
		require.Less(t, stops, 20, "the Tab key never reaches the hosts")
		b.press(kb.Tab)
	}
	assert.Equal(t, "node0000: on, load 0 %, frequency 100 %", focused())
	b.press(kb.ArrowRight, kb.ArrowDown, kb.ArrowRight, kb.ArrowUp)
	assert.Equal(t, "node0002: on, load 74 %, frequency 100 %", focused())
	b.picture("large")
	b.press(kb.End, kb.Enter)
	b.sees("#panel", "node4999", "The loop only observes")
	b.press(kb.Escape)
	b.await(`document.activeElement.title.startsWith("node4999")`)

	r.send(knowledge.LoadFact{Host: "node4999", Percent: 1}.Event(time.Time{}))
	b.await(`document.activeElement.title.startsWith("node4999: on, load 1 %%")`)
	b.press(kb.Tab)
	assert.Empty(t, focused(), "all the hosts are one stop")

	b.click("[name=name]")
	b.press("failed")
	b.await(`document.querySelectorAll("[role=option]").length === 54`)
	b.sees(".host", "node0091 failed")

	eval[string](b, `location.hash = "name=node*&token=%s"`, operateToken)
	b.sees(".found", "5,000 hosts found")
	b.order(".found [data-order=hold]", "and 4,940 more", "")
	b.sees("#receipts", "Hold 5,000 hosts on")
	b.sees("[data-kind=order]", "hold node0000, node0001 and 4,998 more")
}

// contrast finds the lowest ratio, as WCAG defines it, of any text in sight to the colours behind it.
const contrast = `{
	const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = (colours) => {
		for (const colour of colours) (pen.fillStyle = colour), pen.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255).map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
	const written = [...document.querySelectorAll("body *")].filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()));
	Math.min(...written.map((e) => {
		const ratio = luminance([getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"]]) / luminance(behind(e));
		return Math.max(ratio, 1 / ratio);
	}));
}`

func TestTheDemoInBothThemesAndOnAPhone(t *testing.T) {
	needsBrowser(t)
	b := openDemo(t, knowledge.ModeApprove, 6*time.Hour)
	b.sees("header", "Simulated cluster")
	b.sees("#chart + .legend", "Drawn, mean", "Baseline (sleeping hosts left on and idle)")
	assert.NotContains(t, eval[string](b, `document.querySelector("main").innerText`), "measured")
	b.sees("main", "Keeping hosts on", "holds", "such as")
	b.sees("main", "Limits in force", `budget "cluster", on 32 hosts`, "keep_on")

	b.click(".awaiting a")
	b.order("#panel [data-order=approve]", "Approve", "")
	b.sees("#panel .steps .chip", "done")
	var grounds []string
	for _, scheme := range []string{"light", "dark"} {
		b.theme(scheme)
		assert.Greater(t, eval[float64](b, "%s", contrast), 4.5, scheme)
		grounds = append(grounds, eval[string](b, "getComputedStyle(document.documentElement).backgroundColor"))
		b.picture("demo-" + scheme)
	}
	assert.NotEqual(t, grounds[0], grounds[1])

	b.resize(360, 1500)
	for _, view := range [][2]string{{"", "Candidates"}, {"view=now", "Latest plans"}, {"view=decisions", "Declined"}, {"view=rules", "Counted over"}} {
		eval[string](b, "location.hash = %q || location.hash", view[0])
		b.sees("#desk", view[1])
		assert.LessOrEqual(t, eval[int](b, "document.documentElement.scrollWidth"), 360, view[1])
		b.picture("phone-" + view[1])
	}

	b.order("[data-order=wake_all]", "Wake all hosts?", "")
	eval[string](b, `location.hash = ""`)
	b.sees(".legend", "32 on")
}
