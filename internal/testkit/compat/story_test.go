package compat_test

import "github.com/mapek-project/mapek/knowledge"

// The story starts the loop twice, so that there is a trimmed log with an archive.
const restartMinute, lastMinute = 20, 45

var components = []string{"monitor", "analyzer", "planner", "executor"}

const hardware = `"hardware":{"cores":8,"core_mips":1000,"memory_mb":16000,"off_watts":5,"frequencies":[{"speed":1,"watts":[100,200]}]}`

// story returns what the sensors report at a minute. The tests expect all that it leaves
// pending of every release, so it may grow but not change.
func story(minute int64) []knowledge.Event {
	return append(map[int64][]knowledge.Event{
		0: {
			event("mapek.tariff", "grid", `{"periods":[{"from":"2026-01-01T00:00:00Z","price":0.25,"carbon":300}]}`),
			event("mapek.host", "n1", `{"state":"on","labels":{"mapek/protected":"true"},`+hardware+`}`),
			event("mapek.host", "n2", `{"state":"on",`+hardware+`}`),
			event("mapek.host", "n3", `{"state":"on",`+hardware+`}`),
			event("mapek.task", "web", `{"state":"running","host":"n1","mips":4000,"cores":4,"memory_mb":10000}`),
			event("mapek.task", "db", `{"state":"running","host":"n2","mips":4000,"cores":4,"memory_mb":10000}`),
		},
		10: {
			event("mapek.node", "n1", `{"queue":"short","taken_cores":8}`),
			event("mapek.job", "j1", `{"queue":"short","state":"running","cores":8,"limit_s":7200}`),
			event("mapek.job", "j2", `{"queue":"short","state":"waiting","cores":4}`),
			event("mapek.queue", "short", `{"waiting_jobs":1,"running_jobs":1}`),
			event("unheard_of", "n1", `{}`),
		},
		15: {event("mapek.host", "n3", `{"state":"off"}`)},
		30: {
			event("mapek.configuration", "fft", `{"area":1200,"load_s":2}`),
			event("mapek.fpga", "f1", `{"area":1500}`),
			event("mapek.host", "f1", `{"state":"on"}`),
			event("mapek.fpga_task", "scan1", `{"configuration":"fft","duration_s":3000}`),
			event("mapek.fpga_task", "scan2", `{"configuration":"fft","duration_s":3000}`),
		},
		35: {
			crash("c1", `{"code":9}`),
			event("disk", "store", `{"mount":"/a","errors":10}`),
			event("disk", "store", `{"mount":"/b","errors":10}`),
		},
		40: {
			event("disk", "store", `{"mount":"/a","errors":20}`),
			event("disk", "store", `{"mount":"/b","errors":14}`),
			event("mapek.host", "w1", `{"state":"on","labels":{"mapek/protected":"true","mapek/taint/workflows":"only"},`+hardware+`}`),
			event("mapek.queue", "short", `{"waiting_jobs":1,"running_jobs":1}`),
			event("mapek.workflow_task", "survey", `{"id":"fetch","on":{"w1":900}}`),
			event("mapek.workflow_task", "survey", `{"id":"plot","on":{"w1":300},"after":[{"task":"fetch"}]}`),
			event("mapek.workflow", "survey", `{"tasks":2}`),
		},
	}[minute], samples(minute)...)
}

// samples has n1 warm from minute 20 and n2 from minute 35. The sensor of the room falls silent at minute 30.
func samples(minute int64) (events []knowledge.Event) {
	n3 := `{"percent":0,"watts":104}`
	if minute >= 15 {
		n3 = `{"percent":0,"watts":6}`
	}
	for _, sensor := range []struct {
		subject, data string
		reports       bool
	}{{"n1", `{"value":70}`, minute >= 20}, {"n2", `{"value":90}`, minute >= 35}, {"room", `{"value":21}`, minute <= 30}} {
		if sensor.reports {
			events = append(events, event("heat", sensor.subject, sensor.data))
		}
	}
	return append(events,
		event("mapek.usage", "web", `{"mips":2400}`), event("mapek.load", "n1", `{"percent":30,"watts":133}`),
		event("mapek.usage", "db", `{"mips":1600}`), event("mapek.load", "n2", `{"percent":20,"watts":121}`),
		event("mapek.load", "n3", n3))
}

func crash(id, data string) knowledge.Event {
	e := event("crash", "mailer", data)
	e.Source, e.ID = "supervisor", id
	return e
}
