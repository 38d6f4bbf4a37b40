package calibrate

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const maxPasted = 4 << 20 // bytes

var (
	// summaryRow captures the target load, unless it is idle, and the cells after the actual load.
	summaryRow = regexp.MustCompile(
		`(?i)^[\s|"]*(?:(\d{1,2}0) ?%[\s|;,"]+[\d.,]+ ?%|active idle\**)"?([\s|;,][\s|;,."\dW]*)$`)
	// plainCell and csvCell find numbers, which in a CSV have commas only between quotes.
	plainCell = regexp.MustCompile(`\d[\d.,]*`)
	csvCell   = regexp.MustCompile(`"\d[\d.,]*"|\d[\d.]*`)
	thousands = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
)

// pastedResults finds the tables headed "Benchmark Results Summary" in the text of SPECpower
// reports. Their header and their idle row have merged cells, so pasting leaves no columns to go
// by. A row has the target and the actual load, ssj_ops, watts, and the ratio of those two.
func pastedResults(text []byte) (hosts []Host) {
	if len(text) > maxPasted || !bytes.Contains(bytes.ToLower(text), []byte("ssj_ops")) {
		return nil
	}
	watts := make(map[int]float64)
	for line := range strings.FieldsFuncSeq(string(text), func(c rune) bool { return c == '\n' || c == '\r' }) {
		percent, read, hasRatio, ok := readSummaryRow(line)
		// A report's later tables begin alike, and only the ratio tells another summary from them.
		if !ok || len(hosts) > 0 && !hasRatio {
			continue
		}
		watts[percent] = read
		if len(watts) == specLevels && len(hosts) < maxHosts {
			host := Host{Name: "result " + strconv.Itoa(len(hosts)+1)}
			for level := range specLevels {
				host.Samples = append(host.Samples, Sample{float64(level) / 10, watts[10*level]})
			}
			hosts = append(hosts, host)
			clear(watts)
		}
	}
	return hosts
}

func readSummaryRow(line string) (percent int, watts float64, hasRatio, ok bool) {
	parts := summaryRow.FindStringSubmatch(strings.ReplaceAll(line, "\u00a0", " "))
	if parts == nil {
		return 0, 0, false, false
	}
	percent, _ = strconv.Atoi(parts[1]) // idle is 0
	figures := figuresIn(parts[2])
	if percent > 100 || len(figures) < 2 || len(figures) > 3 {
		return 0, 0, false, false
	}
	operations, watts := figures[0], figures[1]
	hasRatio = len(figures) == 3
	// The three are rounded to three digits or more.
	if hasRatio && math.Abs(figures[2]*watts-operations) > 0.02*operations || percent == 0 && operations != 0 {
		return 0, 0, false, false
	}
	return percent, watts, hasRatio, watts >= minWatts && watts <= maxWatts
}

// figuresIn returns nil if some cell is no number.
func figuresIn(cells string) (figures []float64) {
	pattern := plainCell
	if strings.HasPrefix(cells, ",") {
		pattern = csvCell
	}
	for _, cell := range pattern.FindAllString(cells, -1) {
		cell = strings.Trim(cell, `"`)
		if thousands.MatchString(cell) {
			cell = strings.ReplaceAll(cell, ",", "")
		}
		figure, err := strconv.ParseFloat(strings.ReplaceAll(cell, ",", "."), 64)
		if err != nil {
			return nil
		}
		figures = append(figures, figure)
	}
	return figures
}
