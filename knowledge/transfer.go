package knowledge

import "slices"

// transfer is the rate of one migration to a host, in MB/s.
type transfer struct {
	To   string  `json:"to"`
	Rate float64 `json:"rate"`
}

const (
	// transfersKept bounds the memory of all hosts together, and transfersUsed those behind one host's rate.
	transfersKept, transfersUsed = 64, 9
	// leastTransfers is the fewest rates of which a median ignores one outlier.
	leastTransfers = 3
	// A rate that is learnt stays within these, in MB/s.
	slowestTransfer, fastestTransfer = 1, 50_000
)

// learnTransfer keeps the rate of a migration, unless it is 0, and revises each host's transfer rate.
func (v *View) learnTransfer(to string, rate float64) {
	if rate == 0 {
		return
	}
	kept := v.control.Moves.Transfers
	kept = kept[max(len(kept)+1-transfersKept, 0):]
	learnt := transfer{to, min(max(rate, slowestTransfer), fastestTransfer)}
	v.control.Moves.Transfers = append(slices.Clone(kept), learnt)
	for _, host := range slices.Collect(v.Hosts()) {
		if revised := v.withLearntRate(host); revised != host.Hardware {
			v.editHost(host.Name, func(h *Host) { h.Hardware = revised })
		}
	}
}

// withLearntRate returns a host's hardware, or a copy with the rate that past migrations suggest.
func (v *View) withLearntRate(host *Host) *Hardware {
	if host.Hardware == nil || host.Hardware.TransferGuess == 0 {
		return host.Hardware
	}
	rates := v.transferRates(host)
	median := rates[(len(rates)-1)/2]
	if median == host.Hardware.TransferRate {
		return host.Hardware
	}
	revised := *host.Hardware
	revised.TransferRate = median
	return &revised
}

// transferRates returns the rates by which a host is judged, slowest first. They are those of the latest migrations
// to it or, while those are too few, to any host. If they are still too few, the host's TransferGuess fills the list.
func (v *View) transferRates(host *Host) []float64 {
	var own, all []float64
	for _, past := range slices.Backward(v.control.Moves.Transfers) {
		if len(all) < transfersUsed {
			all = append(all, past.Rate)
		}
		if past.To == host.Name && len(own) < transfersUsed {
			own = append(own, past.Rate)
		}
	}
	rates := own
	if len(own) < leastTransfers {
		rates = all
	}
	for len(rates) < leastTransfers {
		rates = append(rates, host.Hardware.TransferGuess)
	}
	slices.Sort(rates)
	return rates
}

// SlowTransferTime returns how long some memory takes to reach a host at the slowest rate that it has shown
// more than once. A timeout rests on that, since one that is too short wastes a whole migration.
func (v *View) SlowTransferTime(memory Megabytes, to *Host) Seconds {
	if to.Hardware.TransferGuess == 0 {
		return to.Hardware.TransferTime(memory)
	}
	return Seconds(float64(memory) / v.transferRates(to)[1])
}
