package main

import "math"

// forward returns the logits of the token after the one at a position. They
// are valid until the next call.
func (m *model) forward(token, position int) []float32 {
	w, a := &m.weights, &m.scratch

	m.beforeStep(stepEmbed)
	copy(a.Residual, row(w.Embed, token, m.cfg.Dim))

	for i := range w.Layers {
		m.attention(&w.Layers[i], &m.cache.Layers[i], position)
		m.feedForward(&w.Layers[i])
	}

	m.beforeStep(stepFinalNorm)
	rmsNorm(a.Final, a.Residual, w.Norm, m.epsilon)

	m.beforeStep(stepLogits)
	multiply(a.Logits, w.Output, a.Final)
	return a.Logits
}

func (m *model) attention(w *Layer, cache *LayerCache, position int) {
	a := &m.scratch
	headDim := m.cfg.Dim / m.cfg.Heads
	kvDim := headDim * m.cfg.KVHeads

	m.beforeStep(stepAttnNorm)
	rmsNorm(a.AttnIn, a.Residual, w.AttnNorm, m.epsilon)

	m.beforeStep(stepProject)
	key := row(cache.Keys, position, kvDim)
	multiply(a.Query, w.Query, a.AttnIn)
	multiply(key, w.Key, a.AttnIn)
	multiply(row(cache.Values, position, kvDim), w.Value, a.AttnIn)
	rotate(a.Query, headDim, position, m.ropeBase)
	rotate(key, headDim, position, m.ropeBase)

	m.beforeStep(stepAttend)
	clear(a.Attended)
	scores, scale := a.Scores[:position+1], float32(1/math.Sqrt(float64(headDim)))
	for head := range m.cfg.Heads {
		kvHead := head / (m.cfg.Heads / m.cfg.KVHeads)
		query, attended := row(a.Query, head, headDim), row(a.Attended, head, headDim)
		for past := range scores {
			scores[past] = scale * dot(query, row(row(cache.Keys, past, kvDim), kvHead, headDim))
		}
		softmax(scores)
		for past, score := range scores {
			for i, value := range row(row(cache.Values, past, kvDim), kvHead, headDim) {
				attended[i] += score * value
			}
		}
	}

	m.beforeStep(stepAttnOut)
	addProduct(a.Residual, w.AttnOut, a.Attended)
}

func (m *model) feedForward(w *Layer) {
	a := &m.scratch

	m.beforeStep(stepFFNNorm)
	rmsNorm(a.FFNIn, a.Residual, w.FFNNorm, m.epsilon)

	m.beforeStep(stepGate)
	multiply(a.Hidden, w.Gate, a.FFNIn)
	multiply(a.Up, w.Up, a.FFNIn)
	for i, gate := range a.Hidden {
		a.Hidden[i] = silu(gate) * a.Up[i]
	}

	m.beforeStep(stepDown)
	addProduct(a.Residual, w.Down, a.Hidden)
}
