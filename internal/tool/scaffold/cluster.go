package scaffold

import (
	"bytes"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/mapek-project/mapek/internal/base/suggest"
)

//go:embed cluster
var clusterTemplates embed.FS

// configPath is in a subfolder, which a rule set does not reach into.
const configPath = "config/mapek.yaml"

var notes = map[string]string{
	"kubernetes": "A pod with an emptyDir keeps its node on, unless the config sets evict_empty_dir.",
	"libvirt":    "Put your hosts' names in the config first. A guest with a local disk keeps its host on.",
}

// Clusters lists the kinds that [ForCluster] knows.
func Clusters() []string { return []string{"kubernetes", "slurm", "oar", "libvirt"} }

// ForCluster returns a config that observes a kind of cluster, with its built-in rules and a test.
func ForCluster(kind string) (Starter, error) {
	name := strings.ToLower(kind)
	if !slices.Contains(Clusters(), name) {
		return Starter{}, fmt.Errorf("no starter for %.60q%s", kind, suggest.For(name, Clusters()))
	}
	fill := func(source string) []byte {
		var text bytes.Buffer
		if err := template.Must(template.ParseFS(clusterTemplates, "cluster/"+source)).Execute(&text, name); err != nil {
			panic(err) // the templates are part of the binary, and tested
		}
		return text.Bytes()
	}
	return Starter{
		files: append([]file{
			{configPath, "the config, which only observes", fill("config.yaml.tmpl")},
			{name + ".yaml", "the built-in rules, and their params", fill("rules.yaml.tmpl")},
			{name + "_test.yaml", "their tests", fill("test.yaml.tmpl")},
		}, schemas()...),
		note: notes[name],
		next: func(folder string) []string {
			flags := fmt.Sprintf("--config %s --rules %s --data state", argument(filepath.Join(folder, configPath)), argument(folder))
			return []string{"mapek doctor " + flags, "mapek run " + flags, "mapek status --data state   # from another terminal"}
		},
	}, nil
}
