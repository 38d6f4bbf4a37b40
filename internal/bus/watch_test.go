package bus

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAHolderThatStopsRenewingIsNoLongerNamed(t *testing.T) {
	log, began := new(Log), time.Now()
	log.watch.note(began, "X7 process 1 on ops1", 4)
	log.watch.note(began.Add(2*leaseTime), "X7 process 1 on ops1", 5)
	assert.Equal(t, "process 1 on ops1", log.LeaseHolder())
	log.watch.note(began.Add(4*leaseTime), "X7 process 1 on ops1", 5)
	assert.Empty(t, log.LeaseHolder())
	log.watch.note(began.Add(5*leaseTime), "X8", 6)
	assert.NotEmpty(t, log.LeaseHolder(), "an older release holds it")
}
