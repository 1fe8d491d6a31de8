package io

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// ReadMetrics returns what [WriteMetrics] stored, or an error that is fs.ErrNotExist if no epoch has ended.
func ReadMetrics[T any](r *Run) ([]T, error) {
	path := r.path(metricsFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var epochs []T
	for line := range bytes.Lines(text) {
		var epoch T
		if err := json.Unmarshal(line, &epoch); err != nil {
			return nil, damaged(fmt.Sprintf("%s:%d", path, len(epochs)+1), err)
		}
		epochs = append(epochs, epoch)
	}
	return epochs, nil
}
