package savings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/base/timezone"
)

// The files in a data folder. Whoever copies them while the loop runs must read File first: a day
// that is closed meanwhile is then in both copies, which [Open] notices, and never in neither.
const (
	// File holds the present day, and what is known of each host.
	File = "savings.json"
	// ClosedFile holds the days before.
	ClosedFile = "ledger.json"
)

// Open reads the savings in a data folder, and changes nothing there. If it has none, they start now.
func Open(folder string, now time.Time) (*Savings, error) {
	s := NewSavings(now)
	fresh := s.Ledger
	s.Ledger = nil
	path := filepath.Join(folder, File)
	if err := readIfThere(path, s); err != nil {
		return nil, err
	}
	closed := &closedDays{written: true}
	if err := readIfThere(filepath.Join(folder, ClosedFile), closed); err != nil {
		return nil, err
	}
	if s.Ledger == nil {
		s.Ledger = fresh
		// Closed days mean that the totals have been taken over before.
		if closed.Undated == nil && len(closed.Entries) == 0 && len(s.List()) > 0 {
			closed = &closedDays{Undated: s.undated(now)}
		}
	}
	zone, err := timezone.Load(s.Ledger.Zone)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if closed.Closings > s.Ledger.Closings {
		// The loop stopped between writing the two files, and the closed days have these hours already.
		s.Ledger.Open = nil
		s.Ledger.Closings = closed.Closings
	}
	closed.addUp()
	s.Ledger.zone = zone
	s.Ledger.closed = closed
	return s, nil
}

func readIfThere(path string, content any) error {
	err := statefile.Read(path, content)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// undated makes one figure of the two totals that release 1.0.0 kept. The hours that meters saw are
// taken to be among those that the models saw, so that none is counted twice.
func (s *Savings) undated(now time.Time) *entry {
	amounts := tallyOf(s.Measured)
	amounts.Measured = amounts.Sleep
	if s.Modelled.HostHours > s.Measured.HostHours {
		modelled := tallyOf(s.Modelled)
		amounts.add(modelled.between(s.Measured.HostHours/s.Modelled.HostHours, 1))
	}
	undated := &entry{From: instant.Earlier(s.Modelled.Since, now), To: now}
	undated.book("", amounts)
	return undated
}

func tallyOf(saving Saving) tally {
	amounts := tally{HostHours: saving.HostHours, Sleep: saving.KWh}
	if saving.Money != nil {
		amounts.Money = *saving.Money
		amounts.PricedHours = saving.HostHours
	}
	if saving.CO2 != nil {
		amounts.CO2 = *saving.CO2
		amounts.CarbonHours = saving.HostHours
	}
	return amounts
}

// Draft is the savings of one moment. It can be written while they are counted on.
type Draft struct {
	open   json.RawMessage
	closed *closedDays
}

// Draft returns the savings as they are now.
func (s *Savings) Draft() (Draft, error) {
	open, err := json.Marshal(s)
	return Draft{open, s.Ledger.closed}, err
}

// Write stores the draft in a data folder. Drafts must be written one at a time, in their order.
func (d Draft) Write(folder string) error {
	// The closed days go first, since File no longer has their hours.
	if !d.closed.written {
		if err := statefile.Write(filepath.Join(folder, ClosedFile), d.closed); err != nil {
			return err
		}
		d.closed.written = true
	}
	return statefile.Write(filepath.Join(folder, File), d.open)
}
