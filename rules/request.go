package rules

import (
	"time"

	"github.com/mapek-project/mapek/internal/program"
)

// minRepeat keeps a slip such as 5ms for 5m from flooding the log.
const minRepeat = time.Second

func (c *compiler) request(from origin, format *requestFormat) {
	r := c.begin(c.requests.kind, from, &format.ruleFormat)
	request := &program.Request{On: c.symptoms.find(r, format.On)}
	if request.On != nil {
		request.Event = request.On.On
	}
	request.When = r.condition("when", format.When, r.scope(request.Event))
	request.Cooldown = r.duration("cooldown", format.Cooldown, 0)
	request.Repeat = r.duration("repeat", format.Repeat, minRepeat)

	request.Rule = r.finish()
	c.requests.add(format.Name, request)
	c.program.Requests = append(c.program.Requests, request)
	c.program.RequestsOn[format.On.Value] = append(c.program.RequestsOn[format.On.Value], request)
}
