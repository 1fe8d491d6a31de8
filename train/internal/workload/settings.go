package workload

// Settings decide what a run computes. They are saved with it, each under its flag's name.
type Settings struct {
	Model        string  `json:"model"`
	Epochs       int     `json:"epochs"`
	Patience     int     `json:"patience"`
	Batch        int     `json:"batch"`
	LearningRate float64 `json:"lr"`
	Seed         uint64  `json:"seed"`
	Width        int     `json:"width"`
	Heads        int     `json:"heads"`
	Neighbours   int     `json:"neighbours"`
	Dropout      float64 `json:"dropout"`
	PairFeatures bool    `json:"pair-features"`
}
