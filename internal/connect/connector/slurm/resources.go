package slurm

// resources are amounts of what jobs use up on a node.
type resources struct {
	cores, megabytes int
	// generic counts each of Slurm's GRES under its name, as "gpu", and under its type, as "gpu:a100".
	generic map[string]int
}

// holds reports whether a share fits beside what is used.
func (r *resources) holds(used, share *resources) bool {
	if used.cores+share.cores > r.cores || used.megabytes+share.megabytes > r.megabytes {
		return false
	}
	for name, count := range share.generic {
		if used.generic[name]+count > r.generic[name] {
			return false
		}
	}
	return true
}

func (r *resources) add(share *resources) {
	r.cores, r.megabytes = r.cores+share.cores, r.megabytes+share.megabytes
	for name, count := range share.generic {
		r.addGeneric(name, count)
	}
}

func (r *resources) addGeneric(name string, count int) {
	if r.generic == nil {
		r.generic = map[string]int{}
	}
	r.generic[name] += count
}

// raise makes a generic resource at least some count.
func (r *resources) raise(name string, count int) { r.addGeneric(name, max(count-r.generic[name], 0)) }

func divideUp(total, parts int) int { return (total + parts - 1) / parts }
