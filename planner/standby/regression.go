package standby

import "math"

// regression is a generalized linear model that learns one example at a time, by AdaGrad.
// It has a weight for each value of each sign.
type regression struct {
	weights []weight
}

// learningRate is the most that one example moves a weight.
const learningRate = 0.04

// maxScore keeps a run of wild examples from overflowing a count.
const maxScore = 4

type weight struct{ value, squaredErrors float32 }

func (r *regression) score(s *signs) float64 {
	if r.weights == nil {
		r.weights = make([]weight, signCount*signValues)
	}
	var sum float32
	for i, value := range s.values {
		sum += r.weights[i*signValues+int(value)].value
	}
	return s.prior + float64(sum)
}

// count reads the model as a Poisson regression, and share as a logistic one.
func (r *regression) count(s *signs) float64 { return math.Exp(min(r.score(s), maxScore)) }
func (r *regression) share(s *signs) float64 { return 1 / (1 + math.Exp(-r.score(s))) }

// correct takes how far the outcome was above the estimate.
func (r *regression) correct(s *signs, surprise float64) {
	e := float32(surprise)
	for i, value := range s.values {
		w := &r.weights[i*signValues+int(value)]
		w.squaredErrors += e * e
		w.value += learningRate * e / float32(math.Sqrt(float64(1+w.squaredErrors)))
	}
}
