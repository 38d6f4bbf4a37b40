package page_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// startUnmanaged has idle hosts in two racks, and no rule that would switch one.
func startUnmanaged(t *testing.T, mode knowledge.Mode, names ...string) *rig {
	t.Helper()
	set, err := rules.Parse(knowledge.RuleFile{Name: "none.yaml", Text: "version: 1"})
	require.NoError(t, err)
	r := startRig(t, mode, set, nil)
	var events []knowledge.Event
	for i, name := range names {
		events = append(events, host(name, fmt.Sprint("r", 1+2*i/len(names)), 1, 0)...)
	}
	r.send(events...)
	return r
}

func numbered(format string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf(format, i+1))
	}
	return names
}

// refresh has the page ask at once, as it does when its tab comes into sight.
func (b *tab) refresh() {
	b.tb.Helper()
	eval[bool](b, `document.dispatchEvent(new Event("visibilitychange"))`)
}

// seesSoon waits for what the loop does by itself, without the page's rest between two questions.
func (b *tab) seesSoon(r *rig, selector, text string) {
	b.tb.Helper()
	require.NoError(b.tb, r.live.Settle(b.tb.Context()))
	b.refresh()
	b.sees(selector, text)
}

// search types over what is in the hosts' search field, and waits until these hosts are shown.
func (b *tab) search(text string, hosts ...string) {
	b.tb.Helper()
	b.click("[name=name]")
	eval[bool](b, "document.activeElement.select(), true")
	b.press(text)
	b.await(`document.querySelector("[name=name]").defaultValue === %q`, text)
	assert.Equal(b.tb, hosts,
		eval[[]string](b, `[...document.querySelectorAll("[role=option]")].map((e) => e.dataset.key)`), text)
}

func (b *tab) focusIsOn(selector string) {
	b.tb.Helper()
	b.await("document.activeElement.matches(%q)", selector)
}

func TestEachOrderForAHost(t *testing.T) {
	needsBrowser(t)
	r := startUnmanaged(t, knowledge.ModeAct, numbered("h%d", 12)...)
	b := openTab(t, r.origin, "#host=h1&token="+operateToken)
	const h1 = ".host[data-key=h1]"
	button := func(order string) string { return "#panel [data-order=" + order + "]" }
	b.sees(button("wake")+"[aria-disabled]", "Wake")

	b.click(button("sleep"))
	b.sees("dialog", "Put h1 to sleep?")
	b.press("quiet", kb.Tab, "ana", kb.Enter)
	b.seesSoon(r, h1, "asleep")
	b.focusIsOn(button("sleep"))
	b.sees(".reasons", "The loop switched it off, as ordered by ana: quiet.")
	b.order(button("wake"), "Wake h1?", "back")
	b.seesSoon(r, ".reasons", "The loop woke it, as ordered by ana: back.")
	b.order(button("power_test"), "Switch h1 off and on again?", "")
	b.seesSoon(r, ".standing", "Power test by ana. It is done")

	b.click(button("hold"))
	b.sees("dialog", "For how long")
	b.picture("hold")
	eval[string](b, `document.querySelector("[name=length]").value = "3"`)
	b.press("a course", kb.Enter)
	b.seesSoon(r, h1, "held")
	b.sees(".standing", "Hold by ana: a course. It stands until")
	r.live.Inspect(func(view *knowledge.View) {
		hold := view.Host("h1").OrderInForce(knowledge.OrderHold)
		assert.Equal(t, 3*time.Hour, hold.Until.Sub(hold.Since))
	})
	b.click(button("sleep"))
	b.press(kb.Enter)
	b.sees("#refusal", "Refused", "held")
	b.press(kb.Escape)
	b.order(button("release"), "Release h1?", "")
	b.await(`!document.querySelector(".host mark")`)
	b.press(kb.Escape)
	b.await(`document.querySelector("#panel").hidden`)

	// A whole name finds that host alone, and an order goes to what the search shows.
	b.search("h1", "h1")
	b.click(".found a")
	b.sees(".found", "4 hosts found")
	b.search("H1?", "h10", "h11", "h12")
	b.search("h2,h1", "h1", "h2")
	b.search("rack=r2 h1* -h11", "h10", "h12")
	b.order(".found [data-order=drain]", "h10, h12", "new disks")
	b.seesSoon(r, ".legend", "2 drained")
	b.focusIsOn(".found [data-order=drain]")
	b.search("drained", "h10", "h12")

	b.click(`a[href="#view=decisions"]`)
	b.sees(".timeline li", "drain h10, h12 by ana: new disks", "hold h1 for 3 h by ana: a course", "power test h1")
	b.click(`.choice a[href*="show=orders"]`)
	b.click("[name=find]")
	b.press("h1")
	b.await(`document.querySelector("[name=find]").defaultValue === "h1"`)
	assert.Equal(t, []string{"release h1", "hold h1", "power test h1", "wake h1", "sleep h1"},
		eval[[]string](b, `[...document.querySelectorAll(".timeline .what")].map((e) => e.innerText)`))
	b.click(".timeline li:nth-child(2) a")
	b.sees("#panel", "by ana why a course for 3 h hosts h1")
}

// holdAnswers lets each order reach the loop, and keeps its answer from the page until answer() is called.
const holdAnswers = `{
	const send = fetch;
	const held = [];
	window.heldAnswers = () => held.length;
	window.answer = () => (held.shift()(), true);
	window.fetch = async (path, request) => {
		const response = await send(path, request);
		if (request.method === "POST") await new Promise((release) => held.push(release));
		return response;
	};
	true;
}`

func TestALateAnswerAndTheFocus(t *testing.T) {
	needsBrowser(t)
	r := startIdle(t)
	b := openTab(t, r.origin, "#token="+operateToken)
	const dialogIsOpen = `document.querySelector("dialog").open`
	b.order(`[aria-label="Reject sleep of n2"]`, "Reject sleep of n2?", "")
	b.await(`document.querySelectorAll(".awaiting li").length === 2`)
	b.focusIsOn(".awaiting a")
	b.sees("[data-kind=order]", "reject sleep of n2")

	eval[bool](b, "%s", holdAnswers)
	b.click("[data-order=pause]")
	b.click("#go")
	b.sees("dialog", "Closing this does not cancel it")
	b.sees("#cancel", "Close")
	b.click("#cancel")
	b.sees("#receipts", "Pause the loop: already sent, so not cancelled")
	b.await("heldAnswers() === 1")

	const approve = `[aria-label="Approve sleep of n3"]`
	b.click(approve)
	b.sees("#cancel", "Cancel")
	plan := knowledge.ID(eval[string](b, "document.querySelector(%q).dataset.plan", approve))
	eval[bool](b, "answer()")
	b.sees("#receipts", "Paused.")
	b.sees("main .notice", "Paused. No new step starts")
	assert.True(t, eval[bool](b, dialogIsOpen), "the answer was for the dialog before")
	assert.NotContains(t, eval[string](b, `document.querySelector("#receipts").innerText`), "already sent")

	// Someone else is first, and the refusal comes once yet another dialog is open.
	order := knowledge.Command{Order: knowledge.OrderReject, Plan: plan, By: "ben"}
	_, err := r.console.Order(t.Context(), console.OrderRequest{Command: order})
	require.NoError(t, err)
	b.press(kb.Enter)
	b.await("heldAnswers() === 1")
	b.press(kb.Escape)
	b.click("main .notice [data-order=pause_shrinking]")
	eval[bool](b, "answer()")
	b.sees("#receipts", "Approve sleep of n3. Refused", "rejected by ben")
	b.picture("late")
	assert.True(t, eval[bool](b, dialogIsOpen))
	assert.Empty(t, eval[string](b, `document.querySelector("#refusal").innerText`))

	b.press(kb.Enter)
	b.await("heldAnswers() === 1")
	eval[bool](b, "answer()")
	b.sees("main .notice", "Shrinking paused. The loop still wakes hosts")
	b.focusIsOn("main .notice button")
	b.click("#receipts button")
	b.await(`!document.querySelector("#receipts .bad")`)
}
