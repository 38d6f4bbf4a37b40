package diff

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/base/scratch"
)

// lone is a decision that only one side has made, with just what pairing needs. Its fields are exported so that
// a [scratch.Sorter] can store it.
type lone struct {
	What, Arguments digest
	UnixNano        int64
	// Number is its place in the order of arrival, from 1.
	Number uint64
	Side   Side
	// Offset and Size say where a backlog has its [Decision]. Size is 0 if none has.
	Offset int64
	Size   uint32
}

// digest stands for a text of any length.
type digest [16]byte

func digestOf(text []byte) digest {
	sum := sha256.Sum256(text)
	return digest(sum[:])
}

func (d digest) compare(other digest) int { return bytes.Compare(d[:], other[:]) }

// backlog holds the lone decisions that wait to be paired. Beyond a few megabytes, they are in the temporary folder.
type backlog struct {
	lones     *scratch.Sorter[lone]
	decisions scratch.Store
	// identities counts the decisions, and those that are identical as one.
	identities int
	buffer     []byte
}

func newBacklog() *backlog {
	return &backlog{lones: scratch.NewSorter(func(a, b lone) int { return a.What.compare(b.What) })}
}

func (b *backlog) add(l lone, decision *Decision) (err error) {
	b.buffer, err = decision.encode(b.buffer[:0])
	if err != nil {
		return err
	}
	return b.addEncoded(l, b.buffer)
}

func (b *backlog) addEncoded(l lone, decision []byte) error {
	l.Offset = b.decisions.Size()
	l.Size = uint32(len(decision))
	if err := b.decisions.Append(decision); err != nil {
		return needsRoom(err)
	}
	return needsRoom(b.lones.Add(l))
}

// takeOver adds decisions of one [What] from another backlog.
func (b *backlog) takeOver(from *backlog, decisions []lone) error {
	for range groupsOf(decisions, identical) {
		b.identities++
	}
	for _, l := range decisions {
		encoded, err := from.encoded(l)
		if err == nil {
			err = b.addEncoded(l, encoded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// encoded returns bytes that the next call reuses.
func (b *backlog) encoded(l lone) ([]byte, error) {
	b.buffer = slices.Grow(b.buffer[:0], int(l.Size))[:l.Size]
	_, err := b.decisions.ReadAt(b.buffer, l.Offset)
	return b.buffer, err
}

// decision returns nil for the empty half of a pair.
func (b *backlog) decision(l lone) (*Decision, error) {
	if l.Size == 0 {
		return nil, nil
	}
	encoded, err := b.encoded(l)
	if err != nil {
		return nil, err
	}
	decision := new(Decision)
	return decision, decision.decode(encoded)
}

// drain hands over the decisions, those of one [What] at a time.
func (b *backlog) drain(take func([]lone) error) error {
	var group []lone
	for l, err := range b.lones.Drain() {
		if err != nil {
			return needsRoom(err)
		}
		if len(group) > 0 && group[0].What != l.What {
			if err := take(group); err != nil {
				return err
			}
			group = group[:0]
		}
		group = append(group, l)
	}
	return take(group)
}

func (b *backlog) close() {
	b.lones.Close()
	b.decisions.Close()
}

// needsRoom explains an error of the temporary folder, and passes nil on.
func needsRoom(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("so many differences need room in the temporary folder: %w", err)
}
