package main

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSchedulePageIsTrue(t *testing.T) {
	page, err := os.ReadFile("../../docs/schedule.md")
	require.NoError(t, err)
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder+"/examples/workflows", os.DirFS("../../examples/workflows")))
	t.Chdir(folder)
	mapek := func(args string) string {
		var out strings.Builder
		root := newRootCommand()
		root.SetArgs(strings.Fields(args))
		root.SetOut(&out)
		root.SetErr(io.Discard)
		require.NoError(t, root.ExecuteContext(t.Context()), args)
		return out.String()
	}
	write := func(name, text string) { require.NoError(t, os.WriteFile(name, []byte(text), 0o600)) }

	blocks := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		switch first, rest, _ := strings.Cut(block[2], "\n"); block[1] {
		case "yaml":
			write(strings.TrimPrefix(first, "# "), block[2])
		case "jsonl":
			write("rules.yaml", "include: [workflows]")
			write("events.jsonl", strings.ReplaceAll(block[2], `{"type"`, `{"time":"2026-01-05T10:00:00Z","type"`))
			assert.Contains(t, mapek("replay --json --rules rules.yaml events.jsonl"), `"name":"run_task","subject":"nightly/index@h1"`)
		default:
			assert.Equal(t, rest, mapek(strings.TrimPrefix(first, "$ mapek ")), first)
		}
	}
}
