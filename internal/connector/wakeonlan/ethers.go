package wakeonlan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/config"
	"github.com/mapek-project/mapek/internal/textfile"
)

const maxEthers = 16 << 20

func readEthers(path string) (map[string][]config.MAC, error) {
	text, err := textfile.Read(path, maxEthers)
	if err != nil {
		return nil, textfile.Plainly(err)
	}
	cards, err := parseEthers(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return cards, nil
}

// parseEthers reads the format of ethers(5). A host on several lines has several cards.
func parseEthers(text string) (map[string][]config.MAC, error) {
	cards := map[string][]config.MAC{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) == 0 || slices.Equal(fields, []string{"+"}) { // a plus refers to NIS
			continue
		}
		if len(fields) != 2 {
			return nil, fmt.Errorf("%d: expected a MAC address, white space and a host's name", i+1)
		}
		mac, err := config.ParseMAC(fields[0])
		if err != nil {
			return nil, fmt.Errorf("%d: %w", i+1, err)
		}
		host := strings.ToLower(fields[1])
		cards[host] = append(cards[host], mac)
	}
	return cards, nil
}
