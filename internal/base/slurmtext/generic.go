package slurmtext

import (
	"maps"
	"strings"
)

// GenericOnNode reads a list such as "gpu:a100:4(S:0-1),bandwidth:no_consume:4G". An item with no count is 1.
// Each is counted under its name, as "gpu", and under its type, as "gpu:a100".
func GenericOnNode(list string) map[string]int {
	var all map[string]int
	for _, item := range SplitList(list) {
		item, _, _ = strings.Cut(strings.ReplaceAll(item, ":(null)", ""), "(")
		parts, count := strings.Split(strings.ReplaceAll(item, "=", ":"), ":"), 1
		if amount, err := ParseAmount(parts[len(parts)-1]); err == nil && len(parts) > 1 {
			parts, count = parts[:len(parts)-1], amount
		}
		if all == nil {
			all = map[string]int{}
		}
		all[parts[0]] += count
		if len(parts) > 1 && parts[1] != "no_consume" {
			all[parts[0]+":"+parts[1]] += count
		}
	}
	return all
}

// GenericOfJob reads what releases write as "gres:gpu:2", "gres/gpu:2" or "cpu=4,gres/gpu=2".
// A count of 0, as from --gpus=0, asks for nothing.
func GenericOfJob(list string) map[string]int {
	var items []string
	for _, item := range SplitList(list) {
		if strings.HasPrefix(item, "gres:") || strings.HasPrefix(item, "gres/") {
			items = append(items, item[len("gres/"):])
		}
	}
	counts := GenericOnNode(strings.Join(items, ","))
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count == 0 })
	return counts
}
