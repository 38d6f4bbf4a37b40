package dag

import "github.com/mapek-project/mapek/simbridge/timetable"

func leastEnergy(in *instance, options Options) []timetable.Placement {
	return heftDVFS(in, options)
}
