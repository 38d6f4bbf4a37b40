package standby

import "math"

// regression is a generalized linear model that learns one example at a time, by AdaGrad.
// It has a weight for each value of each feature.
type regression struct {
	Weights []weight `json:"weights"`
}

// learningRate is the most that one example moves a weight.
const learningRate = 0.04

// maxScore keeps a run of wild examples from overflowing a count.
const maxScore = 4

// Most weights are never touched, and a snapshot leaves those empty.
type weight struct {
	Value         float32 `json:"v,omitempty"`
	SquaredErrors float32 `json:"e,omitempty"`
}

// table returns the weights, which are made when they are first needed.
func (r *regression) table() *[featureCount * featureValues]weight {
	if r.Weights == nil {
		r.Weights = make([]weight, featureCount*featureValues)
	}
	return (*[featureCount * featureValues]weight)(r.Weights)
}

// predict reads one model as a logistic regression, which gives a share, and another as a Poisson one,
// which gives a count. One pass over the features serves both.
func predict(logistic, poisson *regression, s *features) (share, count float64) {
	shareWeights, countWeights := logistic.table(), poisson.table()
	var shareScore, countScore float32
	for i, value := range &s.Values {
		at := i*featureValues + int(value)
		shareScore += shareWeights[at].Value
		countScore += countWeights[at].Value
	}
	share = 1 / (1 + math.Exp(-(s.Prior + float64(shareScore))))
	count = math.Exp(min(s.Prior+float64(countScore), maxScore))
	return share, count
}

// correct takes how far the outcome was above the estimate.
func (r *regression) correct(s *features, surprise float64) {
	e := float32(surprise)
	weights := r.table()
	for i, value := range &s.Values {
		w := &weights[i*featureValues+int(value)]
		w.SquaredErrors += e * e
		w.Value += learningRate * e / float32(math.Sqrt(float64(1+w.SquaredErrors)))
	}
}

func (r *regression) intact() bool {
	return r.Weights == nil || len(r.Weights) == featureCount*featureValues
}
