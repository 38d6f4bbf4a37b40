package savings

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// isAwaited reports whether a host that the loop switched off is wanted back: it is booting, or
// its scheduler has given it a job.
func isAwaited(view *knowledge.View, host *knowledge.Host) bool {
	_, booting := host.BootDue()
	return booting || view.Occupancy(host.Name).Cores > 0
}

// waitersFor returns how many jobs or tasks wait for each of the awaited hosts. No scheduler says
// which host a job or task waits for, so the hosts of a queue share its jobs equally, and the hosts
// that are in no queue share the tasks.
func waitersFor(view *knowledge.View, awaited []*knowledge.Host, now time.Time) map[*knowledge.Host]float64 {
	byQueue := map[*knowledge.Queue][]*knowledge.Host{}
	for _, host := range awaited {
		queue := view.QueueOf(host.Name)
		byQueue[queue] = append(byQueue[queue], host)
	}
	waiters := map[*knowledge.Host]float64{}
	for queue, hosts := range byQueue {
		var count int
		if queue == nil {
			count = waitingTasks(view, now)
		} else {
			count = waitingJobs(view, queue, hosts)
		}
		if count == 0 {
			continue
		}
		for _, host := range hosts {
			waiters[host] = float64(count) / float64(len(hosts))
		}
	}
	return waiters
}

// waitingJobs counts the jobs that hold cores and cannot start yet, and as many from the head of the
// queue as the awaited hosts have free cores for. The rest would have waited anyway.
func waitingJobs(view *knowledge.View, queue *knowledge.Queue, awaited []*knowledge.Host) (count int) {
	for _, job := range queue.Active {
		if job.State == knowledge.JobStarting {
			count++
		}
	}
	free := 0
	for _, host := range awaited {
		if host.Hardware != nil {
			free += max(host.Hardware.Cores-view.Occupancy(host.Name).Cores, 0)
		}
	}
	for _, job := range queue.Waiting {
		if free <= 0 {
			break
		}
		count++
		free -= max(job.Cores, 1)
	}
	return count
}

// waitingTasks counts the tasks that are on no host, other than those that may start later.
func waitingTasks(view *knowledge.View, now time.Time) (count int) {
	for _, task := range view.TasksInOrder() {
		if task.State == knowledge.TaskWaiting && !task.StartBy.After(now) {
			count++
		}
	}
	return count
}
