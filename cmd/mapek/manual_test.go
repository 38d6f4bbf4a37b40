package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/taskgraph/files"
	"github.com/mapek-project/mapek/internal/testkit/manual"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

// pagesOfTools are about building, installing and measuring. Their sh blocks are never run here, and need no mark.
var pagesOfTools = []string{"CONTRIBUTING.md", "docs/concepts/benchmarks.md", "docs/reference/compatibility.md", "docs/guides/install.md"}

// TestManual follows each page from top to bottom, in a folder of its own. Package manual describes the marks.
func TestManual(t *testing.T) {
	if testing.Short() {
		t.Skip("its simulations are slow under the race detector")
	}
	t.Parallel()
	for _, page := range manual.Pages(t) {
		t.Run(page.Path, func(t *testing.T) {
			t.Parallel()
			for _, quoted := range page.Quoted {
				checkQuotedCommands(t, quoted)
			}
			r := newReader(t)
			for _, block := range page.Blocks {
				r.place = fmt.Sprintf("%s:%d", page.Path, block.Line)
				if block.Language == "sh" && slices.Contains(pagesOfTools, page.Path) {
					block.Marks = []string{"not-run"}
				}
				r.follow(block)
			}
		})
	}
}

func (r *reader) follow(block manual.Block) {
	for _, mark := range block.Marks {
		require.Regexp(r.t, `^(not-run|run|background|varies|finds|wrong|continues|timeline|file=.+)$`, mark, r.place)
	}
	if block.File() != "" {
		r.save(block.File(), block.Text)
	}
	switch language := block.Language; {
	case block.Is("not-run"):
		parseCommands(r.t, block.Text)
	case language == "console":
		r.runSession(block)
	case language == "sh" && block.Is("background"):
		r.startLoop(strings.TrimSpace(block.Text))
	case language == "sh" && block.Is("run"):
		for line := range strings.Lines(joinLines(block.Text)) {
			out, status := r.run(line)
			require.Zero(r.t, status, "%s: %s%s", r.place, line, out)
		}
	case language == "yaml":
		r.checkYAML(block)
	case language == "json", language == "jsonl":
		for values := json.NewDecoder(strings.NewReader(block.Text)); values.More(); {
			require.NoError(r.t, values.Decode(new(any)), r.place)
		}
	case language == "csv":
		_, err := csv.NewReader(strings.NewReader(block.Text)).ReadAll()
		require.NoError(r.t, err, r.place)
	case language == "go":
		assert.True(r.t, isInAnExample(r.t, block.Text), "%s: no program in examples has this code", r.place)
	case language == "text" && block.Is("timeline"):
		r.checkTimeline(block)
	case language != "text" && language != "mermaid":
		r.t.Errorf("%s: nothing checks this %q block: mark it run or not-run", r.place, language)
	}
}

// checkYAML reads a block as the kind of file that its keys show it to be.
func (r *reader) checkYAML(block manual.Block) {
	if !block.Is("continues") {
		r.set = nil
	}
	r.set = append(r.set, block.Text)
	name := block.File()
	if name == "" {
		name = "unnamed.yaml"
		r.save(name, strings.Join(r.set, "---\n"))
	}
	var keys map[string]any
	require.NoError(r.t, yaml.Unmarshal([]byte(block.Text), &keys), r.place)
	switch path := filepath.Join(r.folder, name); {
	case keys["types"] != nil, keys["fpga"] != nil:
		_, err := cluster.Load(path)
		require.NoError(r.t, err, r.place)
	case keys["tasks"] != nil && keys["tests"] == nil:
		_, _, err := files.Read(path)
		require.NoError(r.t, err, r.place)
	default:
		out, status := r.run("mapek check " + name)
		assert.Equal(r.t, block.Is("wrong"), status != 0, "%s: %s", r.place, out)
	}
}

func isInAnExample(t *testing.T, code string) bool {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	programs, err := filepath.Glob(filepath.Join(testenv.Root(), "examples", "*", "*.go"))
	require.NoError(t, err)
	return slices.ContainsFunc(append(programs, filepath.Join(testenv.Root(), "examples", "examples_test.go")), func(path string) bool {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		return strings.Contains(words(string(source)), words(code))
	})
}

var (
	invocation = regexp.MustCompile(`(?m)(?:^ *(?:\$ )?|sudo |-- |&& |<\(|go run \./cmd/)mapek ([a-z-][^#|>;)&\n]*)`)
	longFlag   = regexp.MustCompile(`(?:^|[ \[])--([a-z][a-z-]*)`)
)

func joinLines(text string) string { return strings.ReplaceAll(text, "\\\n", "") }

// parseCommands has the real commands parse the flags and arguments of lines that cannot be run.
func parseCommands(t *testing.T, text string) {
	for _, line := range invocation.FindAllStringSubmatch(joinLines(text), -1) {
		root := newRootCommand()
		root.InitDefaultCompletionCmd()
		cmd, args, err := root.Find(strings.Fields(line[1]))
		require.NoError(t, err, line[0])
		require.NoError(t, cmd.ParseFlags(args), line[0])
		require.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()), line[0])
	}
}

// checkQuotedCommands looks up the commands and flags in a quotation, which may lack their values or the word mapek.
func checkQuotedCommands(t *testing.T, text string) {
	if !strings.Contains(text, "mapek ") && !strings.Contains(text, " --") {
		return
	}
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	if cmd, _, _ := root.Find(strings.Fields(text)[:1]); cmd != root {
		text = "mapek " + text
	}
	for _, line := range invocation.FindAllStringSubmatch(joinLines(text), -1) {
		first := strings.Fields(line[1])[0]
		cmd, _, _ := root.Find([]string{first})
		assert.True(t, cmd != root || first[0] == '-', "%s: no such command", line[0])
		cmd.InitDefaultHelpFlag()
		cmd.InitDefaultVersionFlag()
		for _, flag := range longFlag.FindAllStringSubmatch(line[1], -1) {
			assert.NotNil(t, cmd.Flag(flag[1]), "%s: no flag --%s", line[0], flag[1])
		}
	}
}
