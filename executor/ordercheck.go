package executor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

// Why a well-formed command is refused. Each follows the name of a plan, a host or an order.
var (
	ErrNotAwaiting = errors.New("is not waiting for approval")
	ErrNoHost      = errors.New("is not a host that any sensor has reported")
	ErrImpossible  = errors.New("is refused")
)

// longestHoldOrder keeps the end of a hold among the times that the log can hold.
const longestHoldOrder knowledge.Seconds = 10 * 365 * 24 * 3600

// busyPercent is a load that a host's own services do not explain.
const busyPercent = 50

// Check returns why a command would do nothing or cannot be carried out, so that whoever gives it can be told
// before it is logged. An order for several hosts is refused if it would be for any one of them.
func Check(view *knowledge.View, command knowledge.Command, now time.Time) error {
	if err := checkForm(&command); err != nil {
		return err
	}
	answersPlan := command.Order == knowledge.OrderApprove || command.Order == knowledge.OrderReject
	if answersPlan && !view.Awaits(command.Plan) {
		return fmt.Errorf("plan %.40q %w", command.Plan, ErrNotAwaiting)
	}
	for _, name := range command.Hosts {
		host := view.Host(name)
		if host == nil {
			return fmt.Errorf("%.200q %w", name, ErrNoHost)
		}
		if reason := whyImpossible(view, command.Order, host, now); reason != "" {
			return impossible(command.Order, name, reason)
		}
	}
	if command.Order == knowledge.OrderSleep || command.Order == knowledge.OrderPowerTest {
		return checkReserve(view, &command, now)
	}
	return nil
}

// impossible names the order as its command does.
func impossible(order knowledge.Order, host, reason string) error {
	return fmt.Errorf("%s of %s %w: %s", strings.ReplaceAll(string(order), "_", "-"), host, ErrImpossible, reason)
}

// checkForm returns what is wrong with a command, whatever the state of the cluster.
func checkForm(command *knowledge.Command) error {
	order := command.Order
	forLoop := []knowledge.Order{
		knowledge.OrderApprove, knowledge.OrderReject, knowledge.OrderWakeAll,
		knowledge.OrderPause, knowledge.OrderPauseShrinking, knowledge.OrderResume,
	}
	switch {
	case !order.IsForHosts() && !slices.Contains(forLoop, order):
		return fmt.Errorf("there is no order %.40q", order)
	case order.IsForHosts() && len(command.Hosts) == 0:
		return fmt.Errorf("%s needs at least one host", order)
	case !order.IsForHosts() && len(command.Hosts) > 0:
		return fmt.Errorf("%s takes no hosts", order)
	case command.For != 0 && order != knowledge.OrderHold:
		return fmt.Errorf("%s takes no duration; only hold does", order)
	case command.For >= 0 && command.For <= longestHoldOrder:
		return nil
	default:
		return errors.New("a hold lasts for a positive time of at most ten years, or until it is released")
	}
}

// checkReserve returns an error if the reserve cannot do without all the hosts of a command.
func checkReserve(view *knowledge.View, command *knowledge.Command, now time.Time) error {
	// The loop's own plans count only once they have begun. Until then they give way to the order.
	limits := view.Limits(now)
	for order := range view.HostOrders() {
		if order.SwitchesOff() && !slices.Contains(command.Hosts, order.Host) {
			limits.BookSwitchOff(view.Host(order.Host))
		}
	}
	for i, name := range command.Hosts {
		host := view.Host(name)
		if host.State != knowledge.HostOn || host.Sleep != "" {
			continue
		}
		if need := limits.ReserveWithout(host, nil); need.Blocks() {
			if i > 0 {
				need.Reason = "with the hosts before it off, " + need.Reason
			}
			reason := need.Reason + "; drain it first, which wakes another host in its place if any is asleep"
			return impossible(command.Order, name, reason)
		}
		limits.BookSwitchOff(host)
	}
	return nil
}

// whyImpossible returns why an order cannot be carried out for one host, or "". It leaves out the reserve.
func whyImpossible(view *knowledge.View, order knowledge.Order, host *knowledge.Host, now time.Time) string {
	_, othersDrain := host.Labels[knowledge.LabelDrained]
	isOn := host.State == knowledge.HostOn
	wakes := order == knowledge.OrderWake || order == knowledge.OrderHold
	switch {
	case order == knowledge.OrderRelease, wakes && isOn:
		return ""
	case othersDrain:
		return view.Standing(host, now).TakenOver().Reason
	case wakes:
		return whyUnlisted(view, knowledge.DoPowerOn)
	case order == knowledge.OrderDrain:
		return whyNotClosable(view, host)
	case order == knowledge.OrderPowerTest:
		return cmp.Or(whyUnlisted(view, knowledge.DoPowerOn), whyNotStoppable(view, host, now))
	default:
		return whyNotStoppable(view, host, now)
	}
}

func whyUnlisted(view *knowledge.View, action string) string {
	if _, listed := view.EffectorFor(action); !listed {
		return fmt.Sprintf("no effector lists the action %q", action)
	}
	return ""
}

func hasScheduler(view *knowledge.View, host *knowledge.Host) bool {
	return view.QueueOf(host.Name) != nil || view.Placement() == knowledge.PlacementDelegated
}

func whyNotClosable(view *knowledge.View, host *knowledge.Host) string {
	if hasScheduler(view, host) && !view.UsesCordons() && !onlyObserves(view, knowledge.OrderDrain, host) {
		return `no effector lists the action "cordon", so its scheduler would go on giving it work`
	}
	return ""
}

func whyNotStoppable(view *knowledge.View, host *knowledge.Host, now time.Time) string {
	standing := view.Standing(host, now)
	if hold := standing.Hold(); hold.Blocks() {
		return hold.Reason + "; release it first"
	}
	if host.State == knowledge.HostOff || host.Sleep == knowledge.SleepAsked {
		return ""
	}
	obstacle := cmp.Or(standing.Protection(), standing.Evacuation())
	if reason := cmp.Or(obstacle.Reason, whyUnlisted(view, knowledge.DoPowerOff)); reason != "" {
		return reason
	}
	if host.Drained() {
		return ""
	}
	if staying, _ := workThatStays(view, host); staying != "" {
		return staying + "; drain it first, and it goes off once it is empty"
	}
	// A scheduler knows its work better than a load does, which may be an average from before the last job ended.
	load, sampled := standing.Load()
	if sampled && load.Percent >= busyPercent && view.Occupancy(host.Name).Tasks == 0 && !hasScheduler(view, host) {
		const format = "its load is %.0f %%, from work that no sensor reports; if that work may be lost, drain it first"
		return fmt.Sprintf(format, load.Percent)
	}
	return ""
}

// workThatStays names the work on a host that no plan can move, if any, and reports whether there is other work.
func workThatStays(view *knowledge.View, host *knowledge.Host) (staying string, anyMoves bool) {
	held := view.Occupancy(host.Name)
	tasks := view.TasksAt(host.Name)
	count := 0
	for _, task := range tasks {
		why := whyStays(view, task)
		if why == "" {
			anyMoves = true
			continue
		}
		count++
		staying = cmp.Or(staying, task.Name+" stays, as "+why)
	}
	switch {
	case count > 1:
		staying += fmt.Sprintf(" (and %s)", humantext.Count(count-1, "other task"))
	case count == 1:
	case held.Cores > 0:
		staying = fmt.Sprintf("jobs hold %d of its cores", held.Cores)
	case held.Tasks > len(tasks):
		staying = "its FPGA is running tasks"
	}
	return staying, anyMoves
}

func whyStays(view *knowledge.View, task *knowledge.Task) string {
	switch {
	case task.Constraints().Pinned != "":
		return task.Constraints().Pinned
	case view.Safety().ProtectsTask(task):
		return "it is protected"
	default:
		return ""
	}
}

// onlyObserves reports whether the modes leave an order nothing to change on a host.
func onlyObserves(view *knowledge.View, order knowledge.Order, host *knowledge.Host) bool {
	acts := func(action string) bool { return view.ModeOf(action, host).Acts() }
	switch order {
	case knowledge.OrderWake:
		return !acts(knowledge.DoPowerOn)
	case knowledge.OrderHold:
		return !acts(knowledge.DoPowerOn) && !acts(knowledge.DoPowerOff)
	case knowledge.OrderSleep:
		return !acts(knowledge.DoPowerOff)
	case knowledge.OrderPowerTest:
		return !acts(knowledge.DoPowerOff) || !acts(knowledge.DoPowerOn)
	default:
		if view.UsesCordons() {
			return !acts(knowledge.DoCordon)
		}
		return !acts(knowledge.DoPowerOff) && !slices.ContainsFunc(view.Placement().Actions(), acts)
	}
}
