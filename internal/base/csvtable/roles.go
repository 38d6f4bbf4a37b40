package csvtable

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

// The roles that a column can be given by its header.
var (
	workloadRoles = []string{
		"time", "date", "task", "cpu", "cores", "memory", "reserved", "labels",
		"runtime", "may_wait", "cpu_bound", "configuration", "area", "cpu_time",
	}
	tariffRoles = []string{"time", "date", "price", "carbon"}

	roleSynonyms = map[string]string{
		"arrival": "time", "job": "task", "duration": "runtime",
		"memory_mb": "memory", "reserved_mips": "reserved", "mips": "reserved",
	}
)

// SplitColumns reads texts such as "cpu=avg_cpu", and returns the headers by role for a workload and
// for the files of its tariff, if any. A role that both have goes to each that has the header.
func SplitColumns(
	texts []string, workloadPath string, tariffPaths ...string,
) (ofWorkload, ofTariff map[string]string, err error) {
	ofWorkload, ofTariff = make(map[string]string), make(map[string]string)
	for _, text := range texts {
		role, header, err := parseColumn(text)
		if err != nil {
			return nil, nil, err
		}
		hasHeader := func(path string) bool { return HasColumn(path, header) }
		files := []map[string]string{ofWorkload}
		switch {
		case !slices.Contains(workloadRoles, role):
			files = []map[string]string{ofTariff}
		case !slices.Contains(tariffRoles, role) || !slices.ContainsFunc(tariffPaths, hasHeader):
		case hasHeader(workloadPath):
			files = append(files, ofTariff)
		default:
			files = []map[string]string{ofTariff}
		}
		for _, headers := range files {
			if before := headers[role]; before != "" && before != header {
				return nil, nil, fmt.Errorf("--column gives the role %s to both %s and %s",
					role, humantext.Quote(before), humantext.Quote(header))
			}
			headers[role] = header
		}
	}
	return ofWorkload, ofTariff, nil
}

func parseColumn(text string) (role, header string, err error) {
	role, header, _ = strings.Cut(text, "=")
	role = csvfile.Key(role)
	header = strings.TrimSpace(header)
	if header == "" {
		return "", "", fmt.Errorf("--column %s: write ROLE=HEADER, such as cpu=avg_cpu", humantext.Quote(text))
	}
	if usual, ok := roleSynonyms[role]; ok {
		role = usual
	}
	roles := slices.Compact(slices.Sorted(slices.Values(slices.Concat(workloadRoles, tariffRoles))))
	if !slices.Contains(roles, role) {
		return "", "", fmt.Errorf("--column %s: no role %s%s",
			humantext.Quote(text), humantext.Quote(role), suggest.For(role, roles))
	}
	return role, header, nil
}

// HasColumn is [HasFields] for one header.
func HasColumn(path, header string) bool { return HasFields(path, map[string]string{"time": header}) }

// HasFields reports whether a file is a CSV with some fields, and with the headers that are given by
// role. It is false for a pipe, which can be read only once.
func HasFields(path string, headers map[string]string, fields ...csvfile.Field) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := textfile.Unzip(file)
	if err != nil {
		return false
	}
	rows := csvfile.NewReader(textfile.NewReader(text))
	rows.Assign(headers)
	return rows.ReadFields(fields...) == nil
}
