package expression

import "slices"

// order is the values of a series in rising order, in blocks so that a change moves few of them.
type order struct {
	blocks [][]float64
	// one is the storage of blocks while there is only one.
	one  [1][]float64
	held stretch
	// near is the block that was read last, and below counts the values in the blocks before it.
	near, below int
}

const maxBlock = 256

// follow brings it up to date with its series, which must have a sample.
func (o *order) follow(s *series) {
	left, added, afresh := o.held.moveTo(s)
	if afresh {
		o.sort(added)
		return
	}
	for _, each := range left {
		o.remove(each.value)
	}
	for _, each := range added {
		o.add(each.value)
	}
}

// sort starts afresh with some samples.
func (o *order) sort(samples []sample) {
	var values []float64
	if len(o.blocks) == 1 {
		values = o.blocks[0][:0]
	}
	values = slices.Grow(values, len(samples))
	for _, each := range samples {
		values = append(values, each.value)
	}
	slices.Sort(values)
	o.blocks = o.one[:0]
	o.near = 0
	o.below = 0
	for len(values) > maxBlock {
		o.blocks = append(o.blocks, slices.Clip(values[:maxBlock/2]))
		values = values[maxBlock/2:]
	}
	o.blocks = append(o.blocks, values)
}

// find returns the block and the place in it where a value is, or belongs.
func (o *order) find(value float64) (block, index int) {
	if len(o.blocks) > 1 {
		block, _ = slices.BinarySearchFunc(o.blocks[:len(o.blocks)-1], value, func(b []float64, value float64) int {
			if b[len(b)-1] < value {
				return -1
			}
			return 1
		})
	}
	return block, countBelow(o.blocks[block], value)
}

// countBelow reads a block from its start. A binary search is slower here: the block is seldom in the
// processor's cache, and each of its steps would wait for memory.
func countBelow(sorted []float64, value float64) (count int) {
	const stride = 8
	for count+stride <= len(sorted) && sorted[count+stride-1] < value {
		count += stride
	}
	for count < len(sorted) && sorted[count] < value {
		count++
	}
	return count
}

func (o *order) add(value float64) {
	block, index := o.find(value)
	grown := append(o.blocks[block], 0) //nolint:gocritic // it is stored below
	copy(grown[index+1:], grown[index:])
	grown[index] = value
	o.blocks[block] = grown
	if block < o.near {
		o.below++
	}
	if len(grown) > maxBlock {
		o.blocks = slices.Replace(o.blocks, block, block+1, grown[:maxBlock/2], slices.Clone(grown[maxBlock/2:]))
		o.near, o.below = 0, 0
	}
}

func (o *order) remove(value float64) {
	block, index := o.find(value)
	o.blocks[block] = append(o.blocks[block][:index], o.blocks[block][index+1:]...)
	if block < o.near {
		o.below--
	}
	if len(o.blocks[block]) == 0 && len(o.blocks) > 1 {
		o.blocks = slices.Delete(o.blocks, block, block+1)
		o.near, o.below = 0, 0
	}
}

// at returns the value of a rank, from 0.
func (o *order) at(rank int) float64 {
	for rank < o.below {
		o.near--
		o.below -= len(o.blocks[o.near])
	}
	for rank >= o.below+len(o.blocks[o.near]) {
		o.below += len(o.blocks[o.near])
		o.near++
	}
	return o.blocks[o.near][rank-o.below]
}
