package slurm

import (
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const defaultReservationLead = 15 * time.Minute

// Settings say how to reach a Slurm controller.
type Settings struct {
	// Programs is the folder of sinfo, squeue and scontrol, or empty if they are on PATH.
	Programs string
	// Conf is the path of slurm.conf, or empty to leave that to SLURM_CONF and Slurm's defaults.
	Conf string
	// ReservationLead is how long before a reservation its nodes are woken.
	ReservationLead time.Duration
	// AllowPreemption lets nodes sleep under a drain even if Slurm may preempt a job for want of them.
	AllowPreemption bool
}

// Describe implements [connector.Settings].
func (Settings) Describe() connector.Description {
	offers := []string{knowledge.DoCordon, knowledge.DoUncordon, knowledge.DoPowerOn, knowledge.DoPowerOff}
	return connector.Description{Surveys: true, Offers: offers}
}

// Entry is the settings as they are written in a config file.
type Entry struct {
	Programs        setting.Text               `yaml:"programs"`
	Conf            setting.Text               `yaml:"conf"`
	ReservationLead yamlfile.At[time.Duration] `yaml:"reservation_lead"`
	AllowPreemption bool                       `yaml:"allow_preemption"`
}

// Check implements [connector.Entry].
func (e Entry) Check() connector.Settings {
	s := Settings{
		Programs:        setting.Path("programs", e.Programs),
		Conf:            setting.Path("conf", e.Conf),
		ReservationLead: defaultReservationLead,
		AllowPreemption: e.AllowPreemption,
	}
	if e.ReservationLead.OK {
		s.ReservationLead = e.ReservationLead.Value
	}
	if s.ReservationLead < 0 {
		e.ReservationLead.Place.Report("reservation_lead cannot be negative")
	}
	return s
}
