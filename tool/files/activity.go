package files

import (
	"encoding/json"
	"slices"
	"time"
)

// ActivityKey is the key under which [tool.Call.Recall] should give what
// [AddActivity] last returned. Without it, every change that the file tools did
// not make is taken for the user's.
const ActivityKey = "activity"

// An activity is the latest periods in which a run's commands were at work.
type activity []period

type period struct {
	From    int64  `json:"from"` // in microseconds since 1970
	To      int64  `json:"to"`
	Process string `json:"process,omitempty"`
}

// AddActivity adds a call that may have changed files, such as a command, to a
// record that starts empty. If the call was about a background process, that has
// been at work since the first call about it. Only the latest calls are kept.
func AddActivity(record string, from, to time.Time, processID string) string {
	const most = 32
	periods, added := parseActivity(record), period{from.UnixMicro(), to.UnixMicro(), processID}
	if i := slices.IndexFunc(periods, func(p period) bool { return processID != "" && p.Process == processID }); i >= 0 {
		added.From = periods[i].From
		periods = slices.Delete(periods, i, i+1)
	}
	periods = append(periods, added)
	encoded, _ := json.Marshal(periods[max(len(periods)-most, 0):])
	return string(encoded)
}

// EndActivity returns a record in which a later call about a process no longer reaches back to an earlier one.
func EndActivity(record string) string {
	periods := parseActivity(record)
	for i := range periods {
		periods[i].Process = ""
	}
	encoded, _ := json.Marshal(periods)
	return string(encoded)
}

func parseActivity(record string) (periods activity) {
	_ = json.Unmarshal([]byte(record), &periods) // the empty record has none
	return periods
}

func (a activity) covers(changed time.Time) bool {
	const tick = 10 * time.Millisecond // by which the clock that stamps files may lag
	return slices.ContainsFunc(a, func(p period) bool {
		return changed.Add(tick).UnixMicro() >= p.From && changed.UnixMicro() <= p.To
	})
}
