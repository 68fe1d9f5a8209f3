package config

import "cmp"

// A Quota is [server.quota], or an owner's own, whose keys replace those one by one.
type Quota struct {
	MaxCost *float64 `toml:"max_cost"`
	Period  string   `toml:"period"`
	MaxRuns *int     `toml:"max_runs"`
	MaxDisk *Size    `toml:"max_disk"`
}

// Over returns q with each key that it lacks taken from usual, or else zero, so that no field is nil.
func (q Quota) Over(usual Quota) Quota {
	return Quota{
		MaxCost: cmp.Or(q.MaxCost, usual.MaxCost, new(float64)),
		Period:  cmp.Or(q.Period, usual.Period),
		MaxRuns: cmp.Or(q.MaxRuns, usual.MaxRuns, new(int)),
		MaxDisk: cmp.Or(q.MaxDisk, usual.MaxDisk, new(Size)),
	}
}
