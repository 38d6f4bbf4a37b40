package calibrate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rowsOf writes a line for each load from full down, of a host that draws 50 W and one for each percent.
func rowsOf(layout string) string {
	var text strings.Builder
	for percent := 100; percent > 0; percent -= 10 {
		fmt.Fprintf(&text, layout+"\n", percent, float64(percent)-0.2, 9*percent, 50+percent, 9000*percent/(50+percent))
	}
	return text.String()
}

// cellsOf writes a cell for each load from 10 % up.
func cellsOf(layout string, plus int) string {
	var text strings.Builder
	for percent := 10; percent <= 100; percent += 10 {
		fmt.Fprintf(&text, layout, percent+plus)
	}
	return text.String()
}

var specTables = map[string]string{
	"results between pipes": "HW_Model|ActiveIdle" + cellsOf("|%d_AvgPower", 0) + "\nBox, 1|50" + cellsOf("|%d", 50),
	"results with a total": "HW Model;Active Idle" + cellsOf(";%d Avg Power", 0) + "\nBox;50" + cellsOf(";%d", 50) +
		"\nTotal;50" + cellsOf(";%d", 50),
	"SPEC's list": "\"System\",\"# Cores\",\"Average watts @ active idle\t\"" +
		cellsOf(",\"Average watts@%d%% of target load\t\"", 0) + "\nBox,8,50" + cellsOf(",%d", 50) +
		"\nWithdrawn,8,0" + strings.Repeat(",0", 10),
	"a report's page": "Performance\tPower\tPerformance to Power Ratio\n" +
		"Target Load\tActual Load\tssj_ops\tAverage Active Power (W)\n" +
		rowsOf("%d%%\t%.1f%%\t%d,000\t%d\t%d") + "Active Idle\t0\t50.0\t0\n∑ssj_ops / ∑power =\t4,500\n",
	"a report's text": "Target | Actual | ssj_ops | Average | Ratio\nLoad | Load | | Power (W) |\n---\n" +
		rowsOf("%5d%% | %5.1f%% | %d,000 | %d | %d") + "   Active Idle |  0 | 50.0 | 0\n" +
		"\nAggregate Performance Data\n" +
		rowsOf("%5[1]d%% | %5.1[2]f%% | %[3]d,000 | %[3]d,001") + "   Active Idle | 0 | 7\n",
	"with spaces": "Target Load Actual Load ssj_ops Average Active Power (W)\n" +
		rowsOf("%d%% %.1f%% %d,000 %d %d") + "Active Idle 0 50 0",
	"through a spreadsheet": "Target Load,Actual Load,ssj_ops,Average Active Power (W)\n" +
		rowsOf(`%d%%,%.1f%%,"%d,000",%d,%d`) + "Active Idle,,0,50,0\n\"∑ssj_ops / ∑power =\",,,,4500",
}

func TestSPECpowerTablesReadAlike(t *testing.T) {
	for name, text := range specTables {
		m, err := parse("m.csv", []byte(text))
		require.NoError(t, err, name)
		require.Len(t, m.Hosts, 1, name)
		require.Len(t, m.Hosts[0].Samples, specLevels, name)
		for level, sample := range m.Hosts[0].Samples {
			assert.Equal(t, Sample{float64(level) / 10, float64(50 + 10*level)}, sample, name)
		}
	}
}
