package slurm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

type reservation struct {
	name string
	period
	nodes []string
	flags []string
	// partial says that it has only some cores of its nodes.
	partial bool
	// count is how many nodes it should have. Unless they are named, Slurm chooses them from
	// those of the partition that have the features.
	count               int
	partition, features string
}

type period struct{ start, end time.Time }

func (p period) overlaps(other period) bool {
	return p.start.Before(other.end) && other.start.Before(p.end)
}

func (c *Cluster) readReservations(ctx context.Context) ([]*reservation, error) {
	text, err := c.run(ctx, "scontrol", "--all", "--oneliner", "show", "reservations")
	if err != nil {
		return nil, err
	}
	reservations, err := parseReservations(text)
	if err != nil {
		return nil, fmt.Errorf("scontrol show reservations: %w", err)
	}
	return reservations, nil
}

func parseReservations(text string) (reservations []*reservation, err error) {
	if strings.HasPrefix(text, "No reservations") {
		return nil, nil
	}
	err = parseRecords(text, "ReservationName", func(r slurmtext.Record) error {
		start, errStart := strconv.ParseInt(r.Value("StartTime"), 10, 64)
		end, errEnd := strconv.ParseInt(r.Value("EndTime"), 10, 64)
		nodes, errNodes := slurmtext.ExpandHosts(r.Value("Nodes"))
		count, errCount := slurmtext.ParseCount(r.Value("NodeCnt"))
		reservations = append(reservations, &reservation{
			name:      r.Value("ReservationName"),
			period:    period{time.Unix(start, 0), time.Unix(end, 0)},
			nodes:     nodes,
			flags:     slurmtext.SplitList(r.Value("Flags")),
			partial:   r.Value("CoreIDs") != "",
			count:     count,
			partition: r.Value("PartitionName"),
			features:  r.Value("Features"),
		})
		return errors.Join(errStart, errEnd, errNodes, errCount)
	})
	return reservations, err
}

func (r *reservation) has(flag string) bool { return slices.Contains(r.flags, flag) }

// usesOtherNodes reports whether its jobs may start now on nodes that are not its own.
func (r *reservation) usesOtherNodes(now time.Time) bool {
	return r.has("FLEX") || r.has("ANY_NODES") && !r.start.After(now)
}

// reserve closes a reservation's nodes to other jobs, and keeps them on from some time before it starts.
func (p *picture) reserve(r *reservation, lead time.Duration) {
	for _, name := range r.nodes {
		n := p.byName[name]
		if n == nil {
			continue
		}
		if !r.partial {
			n.reservations = append(n.reservations, r)
		}
		if r.start.Sub(p.now) <= lead {
			n.need(n.capacity.cores)
		}
	}
}
