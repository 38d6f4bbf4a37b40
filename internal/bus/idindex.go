package bus

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
)

// The index says which pages of the archive may hold an id. It is a cache in the log's folder, with a file for each
// volume, which is a full row of sequences. A volume whose file is missing or damaged is read page by page instead.
//
// A file holds, in big-endian order:
//
//	checksum(4) seal(16) key(4)...
//
// The keys are sorted. Each has the first characters of an id above, and its page's place in the volume below.
const (
	indexFolder = "decision-index"

	placeBits  = 4
	volumeSize = 1 << placeBits
	// An id is in base 32.
	idAlphabet    = "0123456789abcdefghjkmnpqrstvwxyz"
	characterBits = 5
	keyCharacters = 5

	keySize, indexChecksumSize, sealSize = 4, 4, 16
)

// keyRange returns the keys of the ids that start with a prefix: from low to below high.
func keyRange(prefix []byte) (low, high uint32) {
	prefix = prefix[:min(len(prefix), keyCharacters)]
	for _, character := range prefix {
		low = low<<characterBits | uint32(max(0, bytes.IndexByte([]byte(idAlphabet), character)))
	}
	shift := (keyCharacters-len(prefix))*characterBits + placeBits
	return low << shift, (low + 1) << shift
}

func (l *Log) indexFile(volume uint64) string {
	return filepath.Join(l.folder, indexFolder, strconv.FormatUint(volume, 10))
}

// readIndex returns the content of a volume's file. It removes a damaged one, so that it is made again.
func (l *Log) readIndex(volume uint64) (seal, keys []byte, ok bool) {
	if l.folder == "" {
		return nil, nil, false
	}
	content, err := os.ReadFile(l.indexFile(volume))
	if err != nil {
		return nil, nil, false
	}
	if len(content) < indexChecksumSize+sealSize ||
		crc32.ChecksumIEEE(content[indexChecksumSize:]) != binary.BigEndian.Uint32(content) {
		_ = os.Remove(l.indexFile(volume)) // if it stays, the volume is only slower to search
		return nil, nil, false
	}
	return content[indexChecksumSize:][:sealSize], content[indexChecksumSize+sealSize:], true
}

// seal ties a volume to one archive, by the first page from the volume's last sequence on. A restore or a recovery
// may put another archive in the same folder.
func (l *Log) seal(ctx context.Context, volume uint64) ([]byte, error) {
	page, err := asFiled(l.archive.from(ctx, (volume+1)*volumeSize-1, pageTopic))
	if page.message == nil {
		return nil, err
	}
	seal := binary.BigEndian.AppendUint64(nil, page.at.Position)
	return binary.BigEndian.AppendUint64(seal, uint64(page.message.Time.UnixNano())), err
}

// indexedVolumes lists those that have a file, in order.
func (l *Log) indexedVolumes() (volumes []uint64, err error) {
	files, err := os.ReadDir(filepath.Join(l.folder, indexFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if volume, err := strconv.ParseUint(file.Name(), 10, 64); err == nil {
			volumes = append(volumes, volume)
		}
	}
	slices.Sort(volumes)
	return volumes, err
}

// indexFits reports whether the index is of this archive, judging by its last sound file.
func (l *Log) indexFits(ctx context.Context) (bool, error) {
	if l.folder == "" {
		return false, nil
	}
	volumes, _ := l.indexedVolumes() // a cache that cannot be read is none
	for _, volume := range slices.Backward(volumes) {
		if stored, _, ok := l.readIndex(volume); ok {
			seal, err := l.seal(ctx, volume)
			return bytes.Equal(stored, seal), err
		}
	}
	return false, nil
}

// IndexArchive brings the index up to date. It does nothing for a log that has no folder.
func (l *Log) IndexArchive(ctx context.Context) error {
	if l.folder == "" {
		return nil
	}
	l.indexing.Lock()
	defer l.indexing.Unlock()
	info, err := l.archive.info(ctx)
	if err != nil {
		return err
	}
	last, err := asFiled(l.archive.last(ctx, pageTopic))
	if err != nil {
		return err
	}
	fits, err := l.indexFits(ctx)
	if err != nil {
		return err
	}
	indexed, err := l.indexedVolumes()
	if err != nil {
		return err
	}
	first := info.State.FirstSeq / volumeSize
	for _, volume := range indexed {
		if fits && volume >= first {
			continue
		}
		if err := os.Remove(l.indexFile(volume)); err != nil {
			return err
		}
	}
	for volume := first; volume < (last.sequence()+1)/volumeSize; volume++ {
		if _, has := slices.BinarySearch(indexed, volume); has && fits {
			continue
		}
		if err := l.indexVolume(ctx, volume); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) indexVolume(ctx context.Context, volume uint64) error {
	var keys []uint32
	for place := range uint32(volumeSize) {
		lines, err := l.pageAt(ctx, volume*volumeSize+uint64(place))
		if err != nil {
			return err
		}
		for i := range lines {
			key, _ := keyRange(lines[i].ID())
			keys = append(keys, key|place)
		}
	}
	slices.Sort(keys)
	covered, err := l.seal(ctx, volume)
	if err != nil || covered == nil {
		return err
	}
	for _, key := range slices.Compact(keys) {
		covered = binary.BigEndian.AppendUint32(covered, key)
	}
	content := append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(covered)), covered...)
	path := l.indexFile(volume)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), "draft")
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// placesWith marks the pages of a volume that may hold an id which starts with one of some prefixes.
func placesWith(keys []byte, prefixes []string) (places [volumeSize]bool) {
	count := len(keys) / keySize
	key := func(i int) uint32 { return binary.BigEndian.Uint32(keys[i*keySize:]) }
	for _, prefix := range prefixes {
		low, high := keyRange([]byte(prefix))
		for i := sort.Search(count, func(i int) bool { return key(i) >= low }); i < count && key(i) < high; i++ {
			places[key(i)%volumeSize] = true
		}
	}
	return places
}

// Find yields the decisions and orders whose ids start with one of some prefixes. They come in no particular order,
// and an error ends them.
func (p *Past) Find(ctx context.Context, prefixes ...string) iter.Seq2[*Line, error] {
	wanted := map[string]bool{}
	var lengths []int
	for _, prefix := range prefixes {
		wanted[prefix] = true
		if !slices.Contains(lengths, len(prefix)) {
			lengths = append(lengths, len(prefix))
		}
	}
	isWanted := func(id []byte) bool {
		return slices.ContainsFunc(lengths, func(n int) bool { return n <= len(id) && wanted[string(id[:n])] })
	}
	return func(yield func(*Line, error) bool) {
		for lines, err := range p.pagesWith(ctx, prefixes) {
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range lines {
				if isWanted(lines[i].ID()) && !yield(&lines[i], nil) {
					return
				}
			}
		}
	}
}

// pagesWith yields the lines that are in no page yet, and those of each page that the index does not rule out.
func (p *Past) pagesWith(ctx context.Context, prefixes []string) iter.Seq2[[]Line, error] {
	return func(yield func([]Line, error) bool) {
		if len(prefixes) == 0 {
			return
		}
		fits, err := p.log.indexFits(ctx)
		if !yield(p.unarchived, err) || err != nil {
			return
		}
		var places [volumeSize]bool
		indexed := false
		for sequence := p.lastPage; sequence >= max(p.firstPage, 1); sequence-- {
			if sequence == p.lastPage || sequence%volumeSize == volumeSize-1 {
				_, keys, sound := p.log.readIndex(sequence / volumeSize)
				indexed = fits && sound
				places = placesWith(keys, prefixes)
			}
			if indexed && !places[sequence%volumeSize] {
				continue
			}
			if lines, err := p.page(ctx, sequence); !yield(lines, err) || err != nil {
				return
			}
		}
	}
}
