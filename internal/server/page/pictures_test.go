package page_test

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/tool/demo"
	"github.com/mapek-project/mapek/knowledge"
)

var pictures = flag.String("pictures", "", "a folder for screenshots of the page")

// openDemo follows the link that the demo prints.
func openDemo(t *testing.T, mode knowledge.Mode, past time.Duration) *tab {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	said, output := io.Pipe()
	served := make(chan error, 1)
	go func() {
		shipped := simulation.Limits{Source: simulation.DefaultLimits, Safety: config.DefaultSafety()}
		served <- demo.Show{Address: "127.0.0.1:0", Mode: mode, Limits: shipped, Past: past}.Serve(ctx, output)
		_ = output.Close()
	}()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-served)
	})
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if origin, fragment, found := strings.Cut(strings.TrimSpace(lines.Text()), "/#"); found {
			return openTab(t, origin, "#"+fragment)
		}
	}
	t.Fatal("the demo printed no link")
	return nil
}

// picture saves what is in sight, if pictures were asked for.
func (b *tab) picture(name string) {
	b.tb.Helper()
	if *pictures == "" {
		return
	}
	b.await(`(() => {
		const chart = document.querySelector("#chart svg");
		return !chart?.checkVisibility() || chart.viewBox.baseVal.width === chart.parentElement.clientWidth;
	})()`)
	screen, err := png.Decode(bytes.NewReader(run(b, chromedp.CaptureScreenshot())))
	require.NoError(b.tb, err)
	var file bytes.Buffer
	require.NoError(b.tb, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&file, inCommonColors(screen)))
	require.NoError(b.tb, os.WriteFile(filepath.Join(*pictures, name+".png"), file.Bytes(), 0o600))
}

// inCommonColors keeps the 256 commonest, which makes for a much smaller file.
func inCommonColors(screen image.Image) image.Image {
	counts, bounds := map[color.Color]int{}, screen.Bounds()
	for i := range bounds.Dx() * bounds.Dy() {
		counts[screen.At(i%bounds.Dx(), i/bounds.Dx())]++
	}
	palette := slices.SortedFunc(maps.Keys(counts), func(a, b color.Color) int { return counts[b] - counts[a] })
	reduced := image.NewPaletted(bounds, palette[:min(len(palette), 256)])
	draw.Draw(reduced, bounds, screen, image.Point{}, draw.Src)
	return reduced
}

// The manual's pictures: go test ./internal/server/page -run Pictures -pictures "$PWD/docs/images"
func TestPicturesForTheManual(t *testing.T) {
	if *pictures == "" {
		t.Skip("needs -pictures")
	}
	b := openDemo(t, knowledge.ModeAct, 33*time.Hour+15*time.Minute)
	b.resize(1366, 782)
	b.sees("main", "Energy saved")
	b.await(`!document.querySelector("main .notice")`)
	b.picture("page")

	b.theme("dark")
	b.resize(1366, 900)
	b.click(`a[href="#view=decisions"]`)
	b.click(`[name=find]`)
	b.press("switch off")
	b.await(`[...document.querySelectorAll(".timeline .why")].every((e) => e.innerText.includes("switch off"))`)
	b.click(".timeline li:nth-child(6) a")
	b.sees("#panel", "drew before")
	b.picture("decision")

	r := startUnderOrders(t, numbered("worker-%02d", 30))
	b = openTab(t, r.origin, "#name=worker-0*&host=worker-06&token="+operateToken)
	b.resize(1366, 634)
	b.sees("#panel", "Why it is asleep")
	eval[bool](b, `document.querySelector("[aria-label=Hosts]").scrollIntoView(), true`)
	b.picture("orders")
}

// startUnderOrders has some hosts held, drained and asleep.
func startUnderOrders(t *testing.T, names []string) *rig {
	t.Helper()
	r := startUnmanaged(t, knowledge.ModeAct, names[0])
	var events []knowledge.Event
	for i, name := range names {
		rack := fmt.Sprint("rack ", 1+i/max(10, len(names)/125))
		events = append(events, host(name, rack, 1-float64(i%7/6)/2, float64(i*37%104))...)
	}
	sleepers := names[5:9]
	for _, name := range sleepers { // a busy host would refuse its order
		events = append(events, knowledge.LoadFact{Host: name, Watts: 110}.Event(time.Time{}))
	}
	r.send(events...)
	for _, command := range []knowledge.Command{
		{Order: knowledge.OrderHold, Hosts: names[1:3], For: 7200, By: "ana", Reason: "a course"},
		{Order: knowledge.OrderDrain, Hosts: names[4:6], By: "ben", Reason: "new disks"},
		{Order: knowledge.OrderSleep, Hosts: sleepers, By: "ben"},
		{Order: knowledge.OrderPauseShrinking, By: "ana", Reason: "release tonight"},
	} {
		_, err := r.console.Order(t.Context(), console.OrderRequest{Command: command})
		require.NoError(t, err)
	}
	return r
}

// picturesInEveryLook saves a desktop and a phone, light and dark.
func (b *tab) picturesInEveryLook(name string) {
	b.tb.Helper()
	for device, size := range map[string][2]int64{"desktop": {1366, 1100}, "phone": {390, 2000}} {
		b.resize(size[0], size[1])
		for _, scheme := range []string{"light", "dark"} {
			b.theme(scheme)
			b.picture(name + "-" + device + "-" + scheme)
		}
	}
	b.resize(1366, 900)
}

// These are to be looked at after a change of the layout:
// go test ./internal/server/page -run Looks -pictures FOLDER
func TestLooksOfOrdinaryClusters(t *testing.T) {
	if *pictures == "" {
		t.Skip("needs -pictures")
	}
	large := append(ordinaryNames(), numbered("node-%04d.hpc.example.org", 4970)...)
	for _, names := range [][]string{numbered("worker-%02d", 30), ordinaryNames(), large} {
		r := startUnderOrders(t, names)
		b := openTab(t, r.origin, "#token="+operateToken)
		name := fmt.Sprint(len(names), "-", names[29][:2])
		b.sees(".legend", "4 asleep")
		b.picturesInEveryLook(name)
		eval[string](b, `location.hash = "name=worker-0*&host=worker-06"`)
		b.sees("#panel", "new disks")
		b.picturesInEveryLook(name + "-host")
	}
}
