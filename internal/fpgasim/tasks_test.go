package fpgasim

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

const cleanTasks = "task,arrival,duration,configuration,area,cpu_time\na,0,90,fft,,300\nb,60,1.5,,900,\n"

func TestTasksAsPeopleSaveThem(t *testing.T) {
	want := []Task{
		{knowledge.FPGATask{Name: "a", Configuration: "fft", Duration: 90, CPUTime: 300}, 0},
		{knowledge.FPGATask{Name: "b", Area: 900, Duration: 1.5}, time.Minute},
	}
	for _, text := range []string{
		cleanTasks,
		"\ufeffMonday\r\n\r\nName;Submitted;Runtime (s);Config;Area;CPU (min)\r\nb;2026-01-05 00:01;1,5;n/a;900;\r\n\r\na;2026-01-05 00:00;1m30s;fft;;5\r\n",
	} {
		tasks, warnings, err := parseTasks("t.csv", strings.NewReader(text))
		require.NoError(t, err)
		assert.Empty(t, warnings)
		assert.Equal(t, want, tasks)
	}
}

func TestBadTasksAreNamed(t *testing.T) {
	for row, want := range map[string]string{
		"a,5,9,fft,,":   `t.csv:4: line 2 has a task "a" too`,
		"c,5,,fft,,":    "t.csv:4: a task with a configuration or an area needs a duration",
		"Total,5,9,,9,": "t.csv:4: this looks like a row of totals",
		"c,5,9,,,":      "t.csv:4: a task needs a configuration or an area",
		"c,5,9,,-1,":    `t.csv:4: column "area": "-1" is not between`,
	} {
		_, _, err := parseTasks("t.csv", strings.NewReader(cleanTasks+row))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzTasks(f *testing.F) {
	f.Add(cleanTasks)
	f.Fuzz(func(t *testing.T, text string) {
		tasks, _, _ := parseTasks("t.csv", strings.NewReader(text))
		for _, task := range tasks {
			require.NoError(t, task.Validate())
			require.GreaterOrEqual(t, task.Arrival, time.Duration(0))
		}
	})
}
