package monitor

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// shortList is the length up to which a [seriesList] needs no index.
const shortList = 16

// listed is something that is kept for one series of a subject.
type listed interface {
	ofSeries() knowledge.Series
	// isGone reports that it has been taken out of its list.
	isGone() bool
}

// seriesLists holds a list for each subject that has any members. The zero value is empty.
type seriesLists[T listed] map[string]*seriesList[T]

// seriesList holds what is kept for one subject's series, in the order of arrival. A subject may have
// thousands, so it has an index to find those that can go with another type's series.
type seriesList[T listed] struct {
	// members may include some that are gone, which gone counts.
	members []T
	gone    int
	// layouts is the index of the first members, which indexed counts. Its keys are series without values.
	layouts map[knowledge.Series]*layout
	indexed int
}

// layout has the places of the members whose series have one set of names.
type layout struct {
	places []int
	// byLabel has the same places by a name, and then by its value.
	byLabel map[string]map[string][]int
}

func (lists *seriesLists[T]) add(subject string, member T) {
	if *lists == nil {
		*lists = seriesLists[T]{}
	}
	list := (*lists)[subject]
	if list == nil {
		list = new(seriesList[T])
		(*lists)[subject] = list
	}
	list.members = append(list.members, member)
}

// noteGone must be called once for each member that has gone.
func (lists seriesLists[T]) noteGone(subject string) {
	list := lists[subject]
	list.gone++
	switch {
	case list.gone == len(list.members):
		delete(lists, subject)
	case len(list.members) <= shortList || 2*list.gone > len(list.members):
		*list = seriesList[T]{members: slices.DeleteFunc(list.members, T.isGone)}
	}
}

// all returns a subject's members in order. The result is valid until the list changes.
func (lists seriesLists[T]) all(subject string) []T { return lists.candidates(subject, "") }

// candidates returns, in order, at least those of a subject's members that have no label with another
// value than in a series. The result is valid until the list changes.
func (lists seriesLists[T]) candidates(subject string, series knowledge.Series) []T {
	list := lists[subject]
	if list == nil {
		return nil
	}
	if len(list.members) <= shortList {
		return list.members
	}
	list.completeIndex()
	var places []int
	for _, each := range list.layouts {
		places = append(places, each.narrowest(series)...)
	}
	slices.Sort(places)
	var found []T
	for _, place := range places {
		if member := list.members[place]; !member.isGone() {
			found = append(found, member)
		}
	}
	return found
}

func (l *seriesList[T]) completeIndex() {
	if l.layouts == nil {
		l.layouts = map[knowledge.Series]*layout{}
	}
	for ; l.indexed < len(l.members); l.indexed++ {
		series := l.members[l.indexed].ofSeries()
		var names knowledge.Series
		for name := range series.All() {
			names = names.With(name, "")
		}
		if l.layouts[names] == nil {
			l.layouts[names] = &layout{byLabel: map[string]map[string][]int{}}
		}
		l.layouts[names].add(l.indexed, series)
	}
}

func (l *layout) add(place int, series knowledge.Series) {
	l.places = append(l.places, place)
	for name, value := range series.All() {
		if l.byLabel[name] == nil {
			l.byLabel[name] = map[string][]int{}
		}
		l.byLabel[name][value] = append(l.byLabel[name][value], place)
	}
}

// narrowest returns the places that agree with a series in the label which leaves the fewest.
func (l *layout) narrowest(series knowledge.Series) []int {
	places := l.places
	for name, value := range series.All() {
		byValue, shared := l.byLabel[name]
		if shared && len(byValue[value]) < len(places) {
			places = byValue[value]
		}
	}
	return places
}
