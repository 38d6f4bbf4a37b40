package page

import (
	"fmt"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

// marks are the words for orders on a host's tile. static/hostsearch.js knows them too.
var marks = map[knowledge.Order]string{
	knowledge.OrderHold:      "held",
	knowledge.OrderDrain:     "drained",
	knowledge.OrderWake:      "waking",
	knowledge.OrderSleep:     "emptying",
	knowledge.OrderPowerTest: "testing",
}

// orderMarks returns a word for each order that is in force.
func orderMarks(host *knowledge.Host) (words []string) {
	for _, order := range host.Orders {
		switch {
		case order.Order == knowledge.OrderDrain && order.UnderWay():
			words = append(words, "draining") // it is not safe to work on yet
		case order.InForce():
			words = append(words, marks[order.Order])
		}
	}
	return words
}

// orderSentences describes the orders that are in force, and the last one to end.
func orderSentences(host *knowledge.Host) []console.Reason {
	sentences := []console.Reason{}
	var lastEnded *knowledge.HostOrder
	for _, order := range host.Orders {
		if order.InForce() {
			sentences = append(sentences, describeOrder(order))
		} else if lastEnded == nil || !order.Ended.Before(lastEnded.Ended) {
			lastEnded = order
		}
	}
	if lastEnded != nil {
		sentences = append(sentences, describeOrder(lastEnded))
	}
	return sentences
}

func describeOrder(order *knowledge.HostOrder) console.Reason {
	text := strings.ReplaceAll(string(order.Order), "_", " ") + order.Signature() + ". " + progressOf(order)
	if order.Detail != "" {
		text += ": " + order.Detail
	}
	return console.Reason{Text: text, Decision: order.ID, Time: order.Since}
}

func progressOf(order *knowledge.HostOrder) string {
	switch order.State {
	case knowledge.Started:
		return "It is under way"
	case knowledge.Waiting:
		return "It waits"
	case knowledge.Stands:
		if order.Until.IsZero() {
			return "It stands until it is released"
		}
		return "It stands until " + order.Until.UTC().Format(time.RFC3339)
	case knowledge.Done:
		return "It is done" + timeTaken("stop", order.Stop) + timeTaken("boot", order.Boot)
	case knowledge.Failed, knowledge.Expired:
		return "It has " + string(order.State)
	default:
		return "It was " + string(order.State)
	}
}

func timeTaken(what string, length knowledge.Seconds) string {
	if length == 0 {
		return ""
	}
	rounded := max(length.Duration().Round(time.Second), time.Second)
	return fmt.Sprintf("; the %s took %s", what, duration.Format(rounded))
}
