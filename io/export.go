package io

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/nlpodyssey/safetensors"

	"github.com/weftgraph/weft/io/internal/disk"
)

// ExportModel writes the best model's weights to a safetensors file, and returns their shapes by name.
// Each value of the metadata is JSON: the settings, the dataset's fingerprint, and all that the
// trainer stored about the model.
func (r *Run) ExportModel(path string) (shapes map[string][]uint64, err error) {
	about := map[string]json.RawMessage{}
	model := Arrays{About: &about}
	if err := model.readAll(r.path(modelFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no model, since no epoch has ended; wait for one, or go on with: weft train -o %s --resume", r.dir, r.dir)
	} else if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(r.Settings)
	if err != nil {
		return nil, err
	}
	metadata := map[string]string{"settings": string(settings), "fingerprint": fmt.Sprintf("%q", r.Fingerprint)}
	for key, value := range about {
		metadata[key] = string(value)
	}
	shapes = map[string][]uint64{}
	tensors := map[string]safetensors.TensorView{}
	for _, array := range model.List {
		if tensors[array.Name], err = array.tensor(); err != nil {
			return nil, fmt.Errorf("%s: %w", array.Name, err)
		}
		shapes[array.Name] = tensors[array.Name].Shape()
	}
	return shapes, disk.Write(path, func(w io.Writer) error { return safetensors.SerializeToWriter(tensors, metadata, w) })
}

func (a Array) tensor() (safetensors.TensorView, error) {
	shape := []uint64{uint64(len(a.Values))}
	if a.Cols > 0 {
		shape = []uint64{uint64(len(a.Values) / a.Cols), uint64(a.Cols)}
	}
	data, err := binary.Append(nil, binary.LittleEndian, a.Values)
	if err != nil {
		return safetensors.TensorView{}, err
	}
	return safetensors.NewTensorView(safetensors.F32, shape, data)
}
